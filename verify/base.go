package verify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/git"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/internal/realpath"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/walk"
)

// Base compares the setup at path as a git commit has it with the work tree's,
// as [Compare] would. It runs git, but only to read objects: the work tree is not
// touched, no hook or filter runs, and nothing is fetched. The sources of the old
// side are lines in the commit.
func Base(ctx context.Context, ref, path string, o Options) golden.Setup {
	if err := notPi(path, "--base compares only OpenCode's config"); err != nil {
		return failed(path, err)
	}
	disk := realpath.Of(path)
	// The link itself may be what changed.
	if info, err := os.Stat(disk); err == nil && !info.IsDir() {
		disk = filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path))
	} else if filepath.Base(path) == ".opencode" {
		disk = realpath.Of(filepath.Dir(path))
	}
	commit, err := git.Open(ctx, nearestFolder(disk), ref)
	if err != nil {
		return failed(path, err)
	}
	rel, err := filepath.Rel(commit.Root, disk)
	if err != nil || !filepath.IsLocal(rel) {
		return failed(path, fmt.Errorf("%s is not in the work tree at %s", path, commit.Root))
	}
	files, err := commit.Export(ctx, filepath.ToSlash(rel))
	if err != nil {
		return failed(path, err)
	}
	defer files.Remove()
	old, now, err := checkouts{realpath.Of(files.Dir), commit.Root, files.Holders}.load(rel, o.Cwd)
	if err != nil {
		return failed(path, err)
	}

	c := newComparison(old, now, o)
	for _, name := range files.Submodules {
		if name := nameIn(now, filepath.Join(commit.Root, name)); !strings.HasPrefix(name, "../") {
			c.note(golden.SeverityWarning, model.Problem{
				Source: model.Source{File: name}, Code: prove.UndecidedCode, Cause: "this is a submodule, whose files --base does not read",
				Remedy: "check out both versions with their submodules, and use verify OLD NEW",
			})
		}
	}
	c.change(ref)
	report := c.finish()
	if report.Verdict != golden.Error {
		report.Scope += "; before is " + ref
	}
	return report
}

// checkouts are the roots of a commit's copy and of the work tree.
type checkouts struct {
	old, now string
	holders  []string
}

// load reads the setup at a path from the roots, which one of them may lack.
func (c checkouts) load(rel, cwd string) (old, now *setup.Setup, err error) {
	loader := &setup.Loader{Isolated: true}
	oldPath, newPath := filepath.Join(c.old, rel), filepath.Join(c.now, rel)
	if !exists(newPath) && exists(oldPath) {
		if old, err = loader.Load(oldPath, setup.Options{}); err != nil || old.Form == setup.ProjectFolder {
			return c.load(filepath.Dir(rel), cwd)
		}
		now = old.With(old.Files, nil)
		now.Disk = c.now + strings.TrimPrefix(old.Disk, c.old)
		return old, now, nil
	}
	if now, err = loader.Load(newPath, setup.Options{}); err != nil {
		return nil, nil, err
	}
	if !setup.Within(filepath.ToSlash(c.now), filepath.ToSlash(now.Disk)) {
		return nil, nil, fmt.Errorf("the repository at %s holds only a part of the setup; compare two copies with verify OLD NEW", c.now)
	}
	if now.Form != setup.ProjectFolder {
		if !exists(oldPath) {
			oldPath = c.old + strings.TrimPrefix(now.Disk, c.now)
		}
		if !exists(oldPath) || now.Form == setup.LoneFile && !exists(filepath.Join(c.old, rel)) {
			return now.With(now.Files, nil), now, nil
		}
		old, err = loader.Load(oldPath, setup.Options{As: now})
		return old, now, err
	}

	// A folder that cannot be listed is one that OpenCode cannot start in either.
	dir := filepath.FromSlash(now.Place.Dir)
	found, _ := walk.Nested(dir)
	o := setup.Options{Cwd: cwd, Nested: cwd == "", Found: c.below(c.now, dir, found)}
	if now, err = loader.Load(newPath, o); err != nil {
		return nil, nil, err
	}
	// The old side is read from its root, since it may lack any folder below.
	oldDir := c.old + strings.TrimPrefix(dir, c.now)
	o = setup.Options{As: now, Nested: true, Found: c.below(c.old, oldDir, []string{})}
	for _, folder := range setup.Chain(now.Root, now.Place.Dir) {
		o.Found = append(o.Found, filepath.Join(c.old, filepath.FromSlash(now.Name(folder))))
	}
	old, err = loader.Load(c.old, o)
	return old, now, err
}

// below adds to found the folders of a checkout that hold config and lie in dir.
func (c checkouts) below(root, dir string, found []string) []string {
	for _, holder := range c.holders {
		if p := filepath.Join(root, holder); setup.Within(filepath.ToSlash(dir), filepath.ToSlash(p)) && p != dir && !slices.Contains(found, p) {
			found = append(found, p)
		}
	}
	return append(found, dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func nearestFolder(path string) string {
	for filepath.Dir(path) != path {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}
