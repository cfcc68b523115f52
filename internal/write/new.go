package write

import (
	"errors"
	"os"
	"path/filepath"
)

// NewFile writes a file that must not exist yet, whole or not at all. It is for
// permshift's own files, such as a suite, and is not in the journal.
func NewFile(path string, data []byte) error {
	defer Hold()()
	file, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
