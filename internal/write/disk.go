package write

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// disk makes every change to the file system, one step at a time, so that a
// test can fail each step in turn.
type disk struct {
	// around, if set, is called in place of each step.
	around func(op, path string, step func() error) error
}

func (d disk) do(op, path string, step func() error) error {
	if d.around != nil {
		return d.around(op, path, step)
	}
	return step()
}

// create writes a new, flushed file or symlink. It never follows a link at path.
func (d disk) create(path string, n *node) error {
	if n.Link != "" {
		if err := d.do("symlink", path, func() error { return os.Symlink(string(n.Link), path) }); err != nil {
			return err
		}
		return d.setAttrs(path, attrs{Owner: n.Owner})
	}
	// Contents stay private until the file has its owner and mode.
	perm := fs.FileMode(0o600)
	if n.Mode == 0 {
		perm = 0o666
	}
	var f *os.File
	err := d.do("create", path, func() (err error) {
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		return err
	})
	if err != nil {
		return err
	}
	err = d.do("write", path, func() error {
		_, err := f.WriteString(string(n.Data))
		return err
	})
	if err == nil {
		err = d.setAttrs(path, n.attrs)
	}
	if err == nil {
		err = d.do("sync", path, f.Sync)
	}
	return errors.Join(err, f.Close())
}

func (d disk) setAttrs(path string, a attrs) error {
	return d.do("chmod", path, func() error {
		// Only root may give a file away, but its group can often be kept.
		if o := a.Owner; o != nil && os.Lchown(path, o.UID, o.GID) != nil {
			_ = os.Lchown(path, -1, o.GID)
		}
		if a.Mode == 0 {
			return nil
		}
		// Some file systems have one fixed mode and refuse any chmod.
		if info, err := os.Lstat(path); err == nil && attrsOf(info).Mode == a.Mode {
			return nil
		}
		return os.Chmod(path, a.fileMode())
	})
}

func (d disk) rename(from, to string) error {
	return d.do("rename", to, func() error { return os.Rename(from, to) })
}

func (d disk) remove(path string) error {
	// On a read-only file system, removing what is not there fails too.
	if _, err := os.Lstat(path); absent(err) {
		return nil
	}
	return d.do("remove", path, func() error { return ignoreAbsent(os.Remove(path)) })
}

// removeIfEmpty leaves alone a folder that has gained a file, and whatever has
// taken a folder's place.
func (d disk) removeIfEmpty(dir string) error {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return ignoreAbsent(err)
	}
	return d.do("rmdir", dir, func() error {
		err := os.Remove(dir)
		if errors.Is(err, fs.ErrExist) { // not empty
			return nil
		}
		return ignoreAbsent(err)
	})
}

// mkdir gives dir its attributes even if it is there already, as an interrupted
// attempt may have got only that far.
func (d disk) mkdir(dir string, a attrs) error {
	// Looking first could find a cached name for a folder just removed under
	// another spelling.
	err := d.do("mkdir", dir, func() error { return os.Mkdir(dir, 0o777) })
	if errors.Is(err, fs.ErrExist) {
		if info, lerr := os.Lstat(dir); lerr == nil && info.IsDir() {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return d.setAttrs(dir, a)
}

func (d disk) makePrivate(dir string) error {
	return d.do("mkdir", dir, func() error { return os.MkdirAll(dir, 0o700) })
}

// syncDir makes the renames in dir durable, where the system can.
func (d disk) syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	return d.do("syncdir", dir, func() error {
		f, err := os.Open(dir)
		if err != nil {
			return ignoreAbsent(err)
		}
		err = f.Sync()
		if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
			err = nil
		}
		return errors.Join(err, f.Close())
	})
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func ignoreAbsent(err error) error {
	if absent(err) {
		return nil
	}
	return err
}
