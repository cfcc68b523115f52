package write

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// StateDir returns the folder for the journal. It does not create it.
func StateDir() (string, error) {
	return stateDir(runtime.GOOS)
}

func stateDir(goos string) (string, error) {
	// A relative path would put the journal into whichever repository is current.
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "permshift"), nil
	}
	if dir := os.Getenv("LOCALAPPDATA"); goos == "windows" && filepath.IsAbs(dir) {
		return filepath.Join(dir, "permshift"), nil
	}
	home, err := os.UserHomeDir()
	if err == nil && !filepath.IsAbs(home) {
		err = fmt.Errorf("the home folder %q is not an absolute path", home)
	}
	if err != nil {
		return "", fmt.Errorf("no place for the undo journal: %w; set XDG_STATE_HOME", err)
	}
	switch goos {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support", "permshift"), nil
	case "windows":
		return filepath.Join(home, "AppData", "Local", "permshift"), nil
	}
	return filepath.Join(home, ".local", "state", "permshift"), nil
}
