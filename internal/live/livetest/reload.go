package livetest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"github.com/permshift/permshift/internal/live"
)

// Forget frees what the program holds for the folder dir, so that the next
// request reads the project's files again. A folder that OpenCode 1 has refused
// stays refused for the server's life: put the mended files in another.
func (s *Server) Forget(ctx context.Context, dir string) error {
	if !s.V1() {
		_, err := s.Do(ctx, http.MethodDelete, "/api/debug/location", dir, nil)
		return err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		resolved = filepath.Clean(dir)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// OpenCode 1 answers first and acts afterwards.
	err = s.Watch(ctx, func(ctx context.Context) error {
		_, err := s.Do(ctx, http.MethodPost, "/instance/dispose", dir, nil)
		return err
	}, func(raw []byte) (bool, error) {
		var e struct {
			Directory string
			Payload   struct{ Type string }
		}
		err := json.Unmarshal(raw, &e)
		return e.Payload.Type == "server.instance.disposed" && e.Directory == resolved, err
	})
	if _, refused := errors.AsType[*live.Refused](err); refused {
		return nil // There is no instance to free.
	}
	return err
}

// Reload forgets every folder and the global config, so that one server can
// take one HOME's contents after another. No other request may be under way.
// If OpenCode 1 rejects the new global config, Agents returns the *Refused.
//
// OpenCode 1 still remembers the front matter that it has parsed: text that
// needs its colon fallback gives rules only the first time in a process.
func (s *Server) Reload(ctx context.Context) error {
	if s.V1() {
		return s.reloadV1(ctx)
	}
	// OpenCode 2 reads the global folder anew for each project.
	raw, err := s.Get(ctx, "/api/debug/location", "")
	if err != nil {
		return err
	}
	var loaded []struct{ Directory string }
	if err := json.Unmarshal(raw, &loaded); err != nil {
		return err
	}
	for _, location := range loaded {
		if err := s.Forget(ctx, location.Directory); err != nil {
			return err
		}
	}
	return nil
}

// reloadV1 has OpenCode 1 edit its global config, which is the only thing that
// makes it read that again. An empty folder stands in to take the edit.
func (s *Server) reloadV1(ctx context.Context) error {
	// The edit forgets all folders too, but does not say when it is done.
	if _, err := s.Do(ctx, http.MethodPost, "/global/dispose", "", nil); err != nil {
		return err
	}
	aside := s.global + ".aside"
	if err := os.MkdirAll(s.global, 0o700); err != nil {
		return err
	}
	if err := os.Rename(s.global, aside); err != nil {
		return err
	}
	err := os.Mkdir(s.global, 0o700)
	if err == nil {
		_, err = s.Do(ctx, http.MethodPatch, "/global/config", "", map[string]string{"username": "permshift"})
	}
	return errors.Join(err, os.RemoveAll(s.global), os.Rename(aside, s.global))
}
