//go:build unix

package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// A keeper's command line is keeperName and one of the two modes.
const (
	keeperName     = "permshift-live-keeper"
	keeperIsolated = "isolated"
	keeperShared   = "shared"

	keeperLine   = 3   // the descriptor of its line to the parent
	keeperFailed = 125 // its exit code when it fails itself, as with env(1)
)

// keeperRequest asks to run a command, for a socket connected to a port or,
// with neither, for a listening socket.
type keeperRequest struct {
	Run  *command
	Dial int
}

// Go cannot fork without exec, so any program that imports this package can
// serve as its own keeper.
func init() {
	if len(os.Args) != 2 || os.Args[0] != keeperName {
		return
	}
	code, err := keep(os.Args[1] == keeperIsolated)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = keeperFailed
	}
	os.Exit(code)
}

// keep serves the parent until it hangs up or the command ends. An isolated
// keeper is process 1 of its namespace, so all that is left dies with it.
func keep(isolated bool) (int, error) {
	syscall.CloseOnExec(keeperLine)
	line := os.NewFile(keeperLine, "parent")
	if isolated {
		if err := raiseLoopback(); err != nil {
			return 0, fmt.Errorf("bring up loopback: %w", err)
		}
	}
	if _, err := line.Write([]byte{0}); err != nil {
		return 0, err
	}
	requests := make(chan keeperRequest)
	go func() {
		defer close(requests)
		for decoder := json.NewDecoder(line); ; {
			var request keeperRequest
			if decoder.Decode(&request) != nil {
				return
			}
			requests <- request
		}
	}()
	exited := make(chan int, 1)
	for {
		select {
		case code := <-exited:
			return code, nil
		case request, open := <-requests:
			if !open {
				return 0, nil
			}
			if request.Run == nil {
				if err := sendSocket(request.Dial); err != nil {
					return 0, err
				}
				continue
			}
			stop, err := launch(*request.Run, isolated, exited)
			if err != nil {
				return 0, err
			}
			defer stop()
		}
	}
}

func launch(c command, isolated bool, exited chan<- int) (stop func(), err error) {
	cmd := exec.Command(c.Path, c.Args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = c.Env, c.Dir, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	gone := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The exit code says it all.
		close(gone)
		exited <- cmd.ProcessState.ExitCode()
	}()
	return func() {
		groups := []int{cmd.Process.Pid}
		select {
		case <-gone:
		default:
			if !isolated {
				groups = append(groups, descendants(cmd.Process.Pid)...)
			}
		}
		for _, pid := range groups {
			_ = syscall.Kill(-pid, syscall.SIGKILL) // It fails for those that lead no group.
		}
		<-gone
	}, nil
}

// descendants lists the processes under pid. OpenCode gives each shell command
// a process group of its own, so killing the server's group would miss them.
func descendants(pid int) []int {
	out, _ := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=").Output() // Without ps there is only the group.
	children := map[int][]int{}
	for row := range bytes.Lines(out) {
		var child, parent int
		if _, err := fmt.Sscan(string(row), &child, &parent); err == nil {
			children[parent] = append(children[parent], child)
		}
	}
	found := children[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// sendSocket answers with one byte, the error number or 0, and with 0 a socket.
func sendSocket(port int) error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	address := &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
	if port != 0 {
		err = syscall.Connect(fd, address)
	} else if err = syscall.Bind(fd, address); err == nil {
		err = syscall.Listen(fd, syscall.SOMAXCONN)
	}
	var errno syscall.Errno
	var rights []byte
	if !errors.As(err, &errno) {
		rights = syscall.UnixRights(fd)
	}
	return errors.Join(syscall.Sendmsg(keeperLine, []byte{byte(errno)}, rights, nil, 0), syscall.Close(fd))
}
