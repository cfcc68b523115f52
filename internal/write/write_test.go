package write

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/permshift/permshift/internal/setup"
)

var scenarios = []struct {
	name          string
	before, after tree
	changes       []setup.Edit
}{
	{"rewrite and create",
		tree{"r/a": "A\xff\x00", "r/b": "B"}, tree{"r/a": "A2", "r/b": "B", "r/x/y/new": "N"},
		[]setup.Edit{edit("r/a", "A\xff\x00", "A2"), edit("r/b", "B", "B"), create("r/x/y/new", "N")}},
	{"move between folders",
		tree{"r/old/deep/a": "A"}, tree{"r/new/a": "A2"},
		[]setup.Edit{move("r/old/deep/a", "r/new/a", "A", "A2")}},
	{"chain",
		tree{"r/a": "A", "r/b": "B"}, tree{"r/b": "A2", "r/c": "B2"},
		[]setup.Edit{move("r/a", "r/b", "A", "A2"), move("r/b", "r/c", "B", "B2")}},
	{"chain of equal files",
		tree{"r/a": "A", "r/b": "A"}, tree{"r/b": "A", "r/c": "A"},
		[]setup.Edit{move("r/a", "r/b", "A", "A"), move("r/b", "r/c", "A", "A")}},
	{"swap",
		tree{"r/a": "A", "r/b": "B"}, tree{"r/a": "B", "r/b": "A"},
		[]setup.Edit{move("r/a", "r/b", "A", "A"), move("r/b", "r/a", "B", "B")}},
	{"case only",
		tree{"r/A": "A", "r/Team/b": "B"}, tree{"r/a": "A", "r/team/b": "B2"},
		[]setup.Edit{move("r/A", "r/a", "A", "A"), move("r/Team/b", "r/team/b", "B", "B2")}},
	{"through links",
		tree{"r/a": "-> ../shared/a", "r/b": "-> a", "r/d": "-> ../shared", "shared/a": "A", "shared/c": "C"},
		tree{"r/a": "-> ../shared/a", "r/b": "-> a", "r/d": "-> ../shared", "shared/a": "A2", "shared/c": "C2"},
		[]setup.Edit{edit("r/a", "A", "A2"), edit("r/b", "A", "A2"), edit("r/d/c", "C", "C2")}},
	{"moved link",
		tree{"r/x/a": "-> ../../shared/a", "shared/a": "A"}, tree{"r/b": "-> ../shared/a", "shared/a": "A2"},
		[]setup.Edit{move("r/x/a", "r/b", "A", "A2")}},
	{"out of a linked folder",
		tree{"r/x": "-> ../shared/x", "shared/x/a": "A"}, tree{"r/x": "-> ../shared/x", "r/y/a": "A"},
		[]setup.Edit{move("r/x/a", "r/y/a", "A", "A")}},
}

func TestApplyAndUndo(t *testing.T) {
	for _, tt := range scenarios {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, tt.before)
			start := w.snapshot()
			w.migrate("r", tt.changes...)
			w.same("migrated", tt.after, w.files())
			for name, data := range w.files() {
				if _, err := os.Stat(w.path(name)); err != nil {
					t.Errorf("%s %s: %v", name, data, err)
				}
			}
			w.migrate("r", tt.changes...)
			w.same("migrated twice", tt.after, w.files())

			planned := w.undo("r", UndoOptions{DryRun: true})
			w.same("after a dry run", tt.after, w.files())
			w.same("result", planned, w.undo("r", UndoOptions{}))
			w.same("undone", start, w.snapshot())
			if _, err := Undo(w.state, w.path("r"), UndoOptions{}); !errors.Is(err, ErrNothingToUndo) {
				t.Errorf("second undo: %v", err)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, tt := range []struct {
		name     string
		files    tree
		readOnly string
		changes  []setup.Edit
		want     error
	}{
		{"edited", tree{"r/a": "X"}, "", []setup.Edit{edit("r/a", "A", "A2")}, ErrChanged},
		{"deleted", nil, "", []setup.Edit{edit("r/a", "A", "A2")}, ErrChanged},
		{"edited before a move", tree{"r/a": "X"}, "", []setup.Edit{move("r/a", "r/b", "A", "A")}, ErrChanged},
		{"created meanwhile", tree{"r/a": ""}, "", []setup.Edit{create("r/a", "N")}, ErrExists},
		{"move over a file", tree{"r/a": "A", "r/b": "B"}, "", []setup.Edit{move("r/a", "r/b", "A", "A")}, ErrExists},
		{"move over a copy", tree{"r/a": "A", "r/b": "A"}, "", []setup.Edit{move("r/a", "r/b", "A", "A")}, ErrExists},
		{"move over a link", tree{"r/a": "A", "r/b": "-> gone"}, "", []setup.Edit{move("r/a", "r/b", "A", "A")}, ErrExists},
		{"move below a file", tree{"r/a": "A", "r/b": "B"}, "", []setup.Edit{move("r/a", "r/b/a", "A", "A")}, ErrExists},
		{"two moves to one place", tree{"r/a": "A", "r/b": "A"}, "", []setup.Edit{move("r/a", "r/c", "A", "A"), move("r/b", "r/c", "A", "A")}, ErrExists},
		{"two contents", tree{"r/a": "A", "r/b": "-> a"}, "", []setup.Edit{edit("r/a", "A", "1"), edit("r/b", "A", "2")}, ErrConflict},
		{"a link's target moves", tree{"r/a": "A", "r/b": "-> a"}, "", []setup.Edit{move("r/a", "r/c", "A", "1"), edit("r/b", "A", "1")}, ErrConflict},
		{"folder", tree{"r/a": "/"}, "", []setup.Edit{edit("r/a", "A", "A2")}, ErrNotRegular},
		{"broken link", tree{"r/a": "-> ../outside/a"}, "", []setup.Edit{create("r/a", "N")}, ErrNotRegular},
		{"link outside", tree{"r/a": "-> ../r2/a", "r2/a": "A"}, "", []setup.Edit{edit("r/a", "A", "A2")}, ErrOutside},
		{"folder link outside", tree{"r/d": "-> ../outside", "outside": "/"}, "", []setup.Edit{create("r/d/x/a", "N")}, ErrOutside},
		{"move outside", tree{"r/a": "A"}, "", []setup.Edit{move("r/a", "r/../a", "A", "A")}, ErrOutside},
		{"read-only", tree{"r/a": "A"}, "r/a", []setup.Edit{edit("r/a", "A", "A2")}, ErrReadOnly},
		{"read-only folder", tree{"r/d/a": "A"}, "r/d", []setup.Edit{edit("r/d/a", "A", "A2")}, ErrReadOnly},
		{"read-only move", tree{"r/a": "A"}, "r/a", []setup.Edit{move("r/a", "r/b", "A", "A")}, ErrReadOnly},
		{"read-only target", tree{"r/a": "-> b", "r/b": "A"}, "r/b", []setup.Edit{edit("r/a", "A", "A2")}, ErrReadOnly},
	} {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, tt.files)
			w.put(tree{"r/first": "F"})
			if tt.readOnly != "" {
				if tt.readOnly == "r/d" && runtime.GOOS == "windows" {
					t.Skip("folders cannot be read-only")
				}
				must(t, os.Chmod(w.path(tt.readOnly), 0o555))
				t.Cleanup(func() { must(t, os.Chmod(w.path(tt.readOnly), 0o755)) })
			}
			start := w.snapshot()
			r := Begin(w.state)
			r.journal.disk.around = func(op, path string, _ func() error) error {
				t.Fatalf("%s %s before the refusal", op, path)
				return nil
			}
			err := w.apply(r, "r", append([]setup.Edit{edit("r/first", "F", "F2")}, tt.changes...)...)
			if fe := new(FileError); !errors.Is(err, tt.want) || !errors.As(err, &fe) {
				t.Errorf("got %v, want %v", err, tt.want)
			}
			w.same("files", start, w.snapshot())
		})
	}
}

func TestModesOwnersAndPrivacy(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no Unix modes")
	}
	w := newWorld(t, tree{"r/a": "A", "r/old/b": "B"})
	for name, mode := range map[string]fs.FileMode{"r": 0o755, "r/a": 0o600, "r/old/b": 0o775, "r/old": 0o710} {
		if os.Geteuid() == 0 {
			must(t, os.Chown(w.path(name), 1234, 5678))
		}
		must(t, os.Chmod(w.path(name), mode))
	}
	start := w.snapshot()
	w.migrate("r", edit("r/a", "A", "A2"), move("r/old/b", "r/new/b", "B", "B"), create("r/c", "C"))
	now := w.snapshot()
	w.same("rewritten", "A2"+start["r/a"][1:], now["r/a"])
	w.same("moved", start["r/old/b"], now["r/new/b"])
	w.same("emptied folder", "", now["r/old"])
	if info, _ := os.Stat(w.path("r/c")); os.Geteuid() == 0 {
		w.same("owner of a new file", &owner{1234, 5678}, ownerOf(info))
	}
	must(t, filepath.Walk(w.state, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return err
	}))
	w.undo("r", UndoOptions{})
	w.same("undone", start, w.snapshot())
}

func TestIdleRunCreatesNothing(t *testing.T) {
	w := newWorld(t, tree{"r": "/"})
	w.migrate("r")
	_, err := Recover(w.state, []string{w.top}, false)
	must(t, err)
	if exists(w.state) {
		t.Error("the state folder was created")
	}
}

func TestSharedFile(t *testing.T) {
	w := newWorld(t, tree{"shared/s": "S", "a/s": "-> ../shared/s", "b/s": "-> ../shared/s", "c/s": "-> ../shared/s", "b/j": "J"})
	start := w.snapshot()
	r := Begin(w.state)
	must(t, w.apply(r, "a", edit("a/s", "S", "S2")))
	must(t, w.apply(r, "b", edit("b/j", "J", "J2"), move("b/s", "b/t", "S", "S2")))
	if err := w.apply(r, "c", edit("c/s", "S", "S3")); !errors.Is(err, ErrChanged) {
		t.Errorf("other bytes, planned from the original: %v", err)
	}
	if err := w.apply(r, "c", edit("c/s", "S2", "S3")); !errors.Is(err, ErrShared) {
		t.Errorf("other bytes, planned from the converted file: %v", err)
	}
	w.same("converted", "S2", w.files()["shared/s"])

	w.undo("b", UndoOptions{})
	w.same("either setup's undo restores the file", start, w.snapshot())
	w.undo("a", UndoOptions{})
	w.same("and the other's still works", start, w.snapshot())
}

func TestEditDuringApply(t *testing.T) {
	w := newWorld(t, tree{"r/a": "A", "r/b": "B"})
	r := Begin(w.state)
	r.journal.disk.around = func(op, path string, step func() error) error {
		if op == "rename" && path == w.path("r/a") {
			w.put(tree{"r/b": "mine"})
		}
		return step()
	}
	if err := w.apply(r, "r", edit("r/a", "A", "A2"), edit("r/b", "B", "B2")); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	w.same("files", tree{"r/a": "A", "r/b": "mine"}, w.files())
}

// Rival runs want different bytes in each setup, while another keeps recovering.
func TestConcurrentRuns(t *testing.T) {
	const setups = 12
	w := newWorld(t, tree{"shared/s": "S"})
	for i := range setups {
		root := fmt.Sprint(i)
		w.put(tree{root + "/a": "A", root + "/d/b": "B", root + "/s": "-> ../shared/s"})
	}
	start := w.snapshot()
	var wg sync.WaitGroup
	var winners sync.Map
	for _, mark := range []string{"x", "y", "z"} {
		r := Begin(w.state)
		for i := range setups {
			root := fmt.Sprint(i)
			wg.Go(func() {
				if got, err := Recover(w.state, []string{w.top}, false); len(got) > 0 || err != nil {
					t.Errorf("recovered a live run: %v, %v", got, err)
				}
				err := w.apply(r, root, edit(root+"/a", "A", mark), move(root+"/d/b", root+"/e/b", "B", mark), edit(root+"/s", "S", "S2"))
				if err != nil && !errors.Is(err, ErrChanged) {
					t.Error(err)
				} else if _, twice := winners.Load(root); err == nil && twice {
					t.Errorf("two runs wrote %s", root)
				} else if err == nil {
					winners.Store(root, mark)
				}
			})
		}
	}
	wg.Wait()
	files := w.files()
	for i := range setups {
		root := fmt.Sprint(i)
		mark, _ := winners.Load(root)
		w.same(root, []any{mark, mark}, []any{files[root+"/a"], files[root+"/e/b"]})
		w.undo(root, UndoOptions{})
	}
	w.same("undone", start, w.snapshot())
}

func TestStateDir(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("LOCALAPPDATA", filepath.Join(home, "local"))
	for _, tt := range [][3]string{
		{"linux", "", ".local/state"},
		{"linux", "relative", ".local/state"},
		{"darwin", "", "Library/Application Support"},
		{"darwin", filepath.Join(home, "xdg"), "xdg"},
		{"windows", "", "local"},
	} {
		t.Setenv("XDG_STATE_HOME", tt[1])
		if got, err := stateDir(tt[0]); err != nil || got != filepath.Join(home, tt[2], "permshift") {
			t.Errorf("%q: got %q, %v", tt, got, err)
		}
	}
}
