package live

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// namespaces lists the ways to isolate a keeper, in the order to try them.
func namespaces() []*syscall.SysProcAttr {
	const flags = syscall.CLONE_NEWNET | syscall.CLONE_NEWPID
	uid, gid := os.Geteuid(), os.Getegid()
	unprivileged := &syscall.SysProcAttr{
		Cloneflags:  flags | syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		// Without this, exec would drop the right to bring up loopback.
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
	if uid == 0 {
		return []*syscall.SysProcAttr{{Cloneflags: flags}, unprivileged}
	}
	return []*syscall.SysProcAttr{unprivileged}
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo)
}
