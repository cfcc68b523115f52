// Package git copies OpenCode's files out of a git commit. It reads objects
// only: there is no checkout, no hook or filter runs, and nothing is fetched.
package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/tree"
)

// Commit is one commit of a repository.
type Commit struct {
	// Root is the work tree's top folder, with symlinks resolved.
	Root string
	ID   string
	ref  string
}

// Open finds the commit that ref names in the repository around dir.
func Open(ctx context.Context, dir, ref string) (*Commit, error) {
	if ref == "" || strings.HasPrefix(ref, "-") {
		return nil, fmt.Errorf("%q is not the name of a commit; give a branch, a tag or a commit id", ref)
	}
	c := &Commit{Root: dir, ref: ref}
	top, err := c.git(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("--base needs git and a repository: %w; without them, compare two folders with verify OLD NEW", err)
	}
	if c.Root, err = filepath.EvalSymlinks(strings.TrimSuffix(top, "\n")); err != nil {
		return nil, err
	}
	id, err := c.git(ctx, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
	if c.ID = strings.TrimSpace(id); err != nil || strings.Trim(c.ID, "0123456789abcdef") != "" {
		return nil, errors.Join(ctx.Err(), c.unknown(ctx))
	}
	return c, nil
}

func (c *Commit) unknown(ctx context.Context) error {
	_, noHead := c.git(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	shallow, _ := c.git(ctx, "rev-parse", "--is-shallow-repository") // without an answer, the general advice will do
	advice := "check the name, or fetch it with git fetch origin; a branch that was never checked out here is origin/NAME"
	switch {
	case strings.Contains(c.ref, ".."):
		advice = "give one commit, not a range; git merge-base finds where two branches part"
	case strings.TrimSpace(shallow) == "true":
		advice = "this is a shallow clone, so run git fetch --unshallow (fetch-depth: 0 in GitHub Actions, GIT_DEPTH: 0 in GitLab), " +
			"or git fetch --depth=1 origin BRANCH and then --base FETCH_HEAD"
	case noHead != nil:
		advice = "this branch has no commits yet, so commit first"
	}
	return fmt.Errorf("git knows no commit %q here; %s", c.ref, advice)
}

// elsewhere are the variables with which a calling hook would point git at another repository.
var elsewhere = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

func (c *Commit) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-replace-objects", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = c.Root
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(elsewhere, name)
	})
	// A partial clone would fetch what it lacks. Older git knows only the second way to stop that.
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_OPTIONAL_LOCKS=0")
	return cmd
}

func (c *Commit) git(ctx context.Context, args ...string) (string, error) {
	out, err := c.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(strings.TrimPrefix(string(exit.Stderr), "fatal: ")), " "))
	}
	return string(out), err
}

func (c *Commit) incomplete(err error) error {
	return fmt.Errorf("cannot read %s from git: %w; in a partial clone, run git fetch --refetch --no-filter, or clone without --filter", c.ref, err)
}

// The modes of a tree's entries, other than files.
const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

type entry struct{ mode, id, path string }

// list returns the commit's files, links and submodules, sorted by path.
func (c *Commit) list(ctx context.Context) ([]entry, error) {
	out, err := c.git(ctx, "ls-tree", "-r", "-z", "--full-tree", c.ID)
	if err != nil {
		return nil, c.incomplete(err)
	}
	var entries []entry
	for record := range strings.SplitSeq(out, "\x00") {
		head, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(head); len(fields) == 3 && checksOut(name) {
			entries = append(entries, entry{fields[0], fields[2], name})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	return entries, nil
}

// checksOut reports whether git would put a tree's entry in a work tree.
func checksOut(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || strings.EqualFold(part, ".git") {
			return false
		}
	}
	return true
}

// maxTotal bounds what is read from one commit.
const maxTotal = 256 << 20

// read calls each with the contents of every entry, cut one byte past the limit on a file.
func (c *Commit) read(ctx context.Context, entries []entry, each func(entry, []byte) error) error {
	if len(entries) == 0 {
		return nil
	}
	var ids bytes.Buffer
	for _, e := range entries {
		ids.WriteString(e.id + "\n")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := c.command(ctx, "cat-file", "--batch")
	cmd.Stdin = &ids
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { stop(); _ = cmd.Wait() }() // a failure shows as an object that is missing or cut short

	out, total := bufio.NewReader(pipe), 0
	for _, e := range entries {
		var size int
		header, _ := out.ReadString('\n')
		if _, err := fmt.Sscanf(header, e.id+" blob %d", &size); err != nil {
			return c.incomplete(fmt.Errorf("the contents of %s are missing", e.path))
		}
		if total += size; total > maxTotal {
			return fmt.Errorf("OpenCode's files in %s are larger than %d MiB in all", c.ref, maxTotal>>20)
		}
		data := make([]byte, min(size, tree.MaxBytes+1))
		if _, err = io.ReadFull(out, data); err == nil {
			_, err = out.Discard(size - len(data) + 1)
		}
		if err != nil {
			return c.incomplete(err)
		}
		if err := each(e, data); err != nil {
			return err
		}
	}
	return nil
}

// Tracked returns the paths in the index of the repository at root, each ended by a NUL.
func Tracked(ctx context.Context, root string) (string, error) {
	return (&Commit{Root: root}).git(ctx, "ls-files", "-z")
}
