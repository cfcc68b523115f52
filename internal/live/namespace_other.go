//go:build unix && !linux

package live

import (
	"errors"
	"syscall"
)

func namespaces() []*syscall.SysProcAttr { return nil }

func raiseLoopback() error { return errors.ErrUnsupported }
