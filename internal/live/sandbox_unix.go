//go:build unix

package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// sandbox runs one command under a keeper: a second copy of this program that
// kills the command when its line to this process closes, however that happens.
// On Linux the keeper also holds the namespaces.
type sandbox struct {
	isolated bool
	proc     *process
	out      *relay

	mu   sync.Mutex // one request at a time on line
	line *net.UnixConn
}

// relay passes on the keeper's output once a command says where it goes.
type relay struct {
	mu sync.Mutex
	to io.Writer
}

func (r *relay) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.to.Write(p)
}

func newSandbox(isolate bool) (*sandbox, error) {
	if isolate {
		for _, attr := range namespaces() {
			if box, err := startKeeper(attr, true); err == nil {
				return box, nil
			}
		}
	}
	return startKeeper(&syscall.SysProcAttr{}, false)
}

func startKeeper(attr *syscall.SysProcAttr, isolated bool) (*sandbox, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	line, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	var early logBuffer
	box := &sandbox{isolated: isolated, line: line, out: &relay{to: &early}, proc: &process{done: make(chan struct{})}}
	// In a session of its own, Ctrl-C cannot end the keeper before its command.
	attr.Setsid = true
	cmd := &exec.Cmd{
		Path: self, Args: []string{keeperName, keeperShared}, Env: []string{},
		Stdout: box.out, Stderr: box.out, ExtraFiles: []*os.File{theirs},
		SysProcAttr: attr, WaitDelay: time.Second,
	}
	if isolated {
		cmd.Args[1] = keeperIsolated
	}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return nil, errors.Join(err, line.Close())
	}
	go func() {
		_ = cmd.Wait() // The exit code says it all.
		box.proc.code = cmd.ProcessState.ExitCode()
		close(box.proc.done)
	}()
	if _, err := line.Read(make([]byte, 1)); err != nil {
		box.close()
		return nil, fmt.Errorf("set up the sandbox: %w: %s", err, early.tail())
	}
	return box, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "keeper")
	conn, err := adopt(fds[0], net.FileConn)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// adopt hands a descriptor to package net, which keeps a copy of it.
func adopt[T any](fd int, wrap func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(uintptr(fd), "socket")
	socket, err := wrap(file)
	return socket, errors.Join(err, file.Close())
}

func (b *sandbox) run(cmd command, out io.Writer) (*process, error) {
	b.out.mu.Lock()
	b.out.to = out
	b.out.mu.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.proc, json.NewEncoder(b.line).Encode(keeperRequest{Run: &cmd})
}

// socket returns a TCP socket that the keeper made. A socket stays in the
// network namespace of its maker, whoever holds it.
func (b *sandbox) socket(request keeperRequest) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := json.NewEncoder(b.line).Encode(request); err != nil {
		return 0, err
	}
	status, control := make([]byte, 1), make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := b.line.ReadMsgUnix(status, control)
	if err != nil {
		return 0, err
	}
	if status[0] != 0 {
		return 0, syscall.Errno(status[0])
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return 0, errors.Join(errors.New("the sandbox sent no socket"), err)
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}

// listen opens a free port on the command's loopback.
func (b *sandbox) listen() (net.Listener, error) {
	fd, err := b.socket(keeperRequest{})
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	return adopt(fd, net.FileListener)
}

// dial connects to a port on the command's loopback.
func (b *sandbox) dial(port int) (net.Conn, error) {
	fd, err := b.socket(keeperRequest{Dial: port})
	if err != nil {
		return nil, fmt.Errorf("connect to port %d: %w", port, err)
	}
	return adopt(fd, net.FileConn)
}

func (b *sandbox) close() {
	_ = b.line.Close() // It fails only when it is closed already.
	<-b.proc.done
}
