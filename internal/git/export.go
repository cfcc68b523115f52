package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Copy is a temporary folder that holds a commit's OpenCode files.
type Copy struct {
	// Dir stands for the repository's root, and has its name.
	Dir  string
	temp string
	// Holders are the folders that hold config, in the commit or in git's index.
	// A search of the work tree would miss those that git is told to ignore.
	Holders []string
	// Submodules are those in which config may lie, in the commit or the index. Their files are not copied.
	Submodules []string
}

// Remove deletes the copy.
func (c *Copy) Remove() { _ = os.RemoveAll(c.temp) } // at worst it stays among the temporary files

// Export copies every file that OpenCode might read, and the file at the path
// also, from the root and with "/". A symlink is resolved within the commit; one
// that leaves it leads to a stand-in beside the copy, and never to a real file.
func (c *Commit) Export(ctx context.Context, also string) (*Copy, error) {
	entries, err := c.list(ctx)
	if err != nil {
		return nil, err
	}
	tracked, err := c.git(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, fmt.Errorf("cannot list git's index: %w", err)
	}
	links := linkTargets{}
	all := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.mode != modeLink })
	if err := c.read(ctx, all, func(e entry, data []byte) error { links[e.path] = string(data); return nil }); err != nil {
		return nil, err
	}

	temp, err := os.MkdirTemp("", "permshift-")
	if err != nil {
		return nil, err
	}
	out := &Copy{Dir: filepath.Join(temp, c.top()), temp: temp}
	var names []string
	for record := range strings.SplitSeq(tracked, "\x00") {
		head, name, _ := strings.Cut(record, "\t")
		// A new submodule is an empty folder in most CI checkouts, and would pass for no change.
		if names = append(names, name); strings.HasPrefix(head, modeSubmodule) && wanted(entry{mode: modeSubmodule, path: name}) {
			out.Submodules = append(out.Submodules, name)
		}
	}
	for _, e := range entries {
		names = append(names, e.path)
	}
	out.Holders = holders(names)
	if err := c.write(ctx, out, entries, choose(entries, links, also), links); err != nil {
		out.Remove()
		return nil, err
	}
	return out, nil
}

// top is the way to the copy in its temporary folder.
func (c *Commit) top() string { return path.Join("tree", filepath.ToSlash(filepath.Base(c.Root))) }

func (c *Commit) write(ctx context.Context, out *Copy, entries, chosen []entry, links linkTargets) error {
	root, err := os.OpenRoot(out.temp)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // each file is closed on its own
	put := func(name string, data []byte) error {
		return errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, data, 0o600))
	}
	// An empty .git makes the copy a project's root.
	if err := errors.Join(put(c.top()+"/.git", nil), put(outsideFile, nil), put(outsideFolder+"/agents/agent.md", nil)); err != nil {
		return err
	}
	named := map[string]bool{}
	putFile := func(e entry, data []byte) error {
		for _, m := range modelFile.FindAllSubmatch(data, -1) {
			named[path.Join(path.Dir(e.path), string(m[1]))] = true
		}
		return put(c.top()+"/"+e.path, data)
	}
	if err := c.read(ctx, files(chosen, func(entry) bool { return true }), putFile); err != nil {
		return err
	}
	if err := c.read(ctx, files(entries, func(e entry) bool { return named[e.path] }), putFile); err != nil {
		return err
	}
	// Links come last, so that no file is written through one.
	for _, e := range chosen {
		if e.mode == modeSubmodule {
			out.Submodules = append(out.Submodules, e.path)
		}
		if name, target := c.top()+"/"+e.path, links.standIn(c.top(), e.path); target != "" {
			target = filepath.FromSlash(strings.Repeat("../", strings.Count(name, "/")) + target)
			if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.Symlink(target, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// modelFile finds the files that hold a model's name, on which it depends whether OpenCode 2 keeps an agent.
var modelFile = regexp.MustCompile(`model"\s*:\s*"\{file:([^}]+)\}`)

func files(entries []entry, keep func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.mode == modeLink || e.mode == modeSubmodule || !keep(e) })
}

var (
	configNames = []string{"opencode.json", "opencode.jsonc"}
	shelves     = []string{"agent", "agents", "mode", "modes", "command", "commands"}
	// ways are the other folders on the way to config or to skills.
	ways = []string{".opencode", "opencode", ".claude", ".agents", "skill", "skills"}
)

func passes(name string, folders ...string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(folders, part) {
			return true
		}
	}
	return false
}

// wanted reports whether an entry may be read under its own name.
func wanted(e entry) bool {
	name := path.Base(e.path)
	switch {
	case slices.Contains(configNames, name), name == "SKILL.md", name == "config.json" && !passes(e.path, "node_modules"):
		return true
	case e.mode == modeLink:
		return passes(e.path, shelves...) || passes(e.path, ways...)
	case e.mode == modeSubmodule:
		return name == ".opencode" || passes(e.path, ".opencode", "opencode") && passes(e.path, "agent", "agents", "mode", "modes")
	}
	return path.Ext(name) == ".md" && passes(e.path, shelves...)
}

// choose returns the entries that are wanted, and those that their links lead to.
func choose(entries []entry, links linkTargets, also string) []entry {
	var chosen []entry
	taken := map[string]bool{}
	take := func(e entry) {
		if !taken[e.path] {
			taken[e.path], chosen = true, append(chosen, e)
		}
	}
	for _, e := range entries {
		if wanted(e) || e.path == also || e.mode == modeLink && strings.HasPrefix(also, e.path+"/") {
			take(e)
		}
	}
	followed := map[string]bool{}
	for i := 0; i < len(chosen); i++ {
		if chosen[i].mode != modeLink {
			continue
		}
		target, where := links.resolve(chosen[i].path)
		// Skills decide nothing by themselves, so a submodule of them is no loss.
		rules := passes(chosen[i].path, ".opencode") && !passes(chosen[i].path, "skill", "skills") || slices.Contains(configNames, path.Base(chosen[i].path))
		if key := fmt.Sprint(rules, target); where == inside && !followed[key] {
			followed[key] = true
			for _, e := range entries {
				within := target == "." || strings.HasPrefix(e.path, target+"/")
				if e.mode == modeSubmodule {
					if rules && (within || strings.HasPrefix(target+"/", e.path+"/")) {
						take(e)
					}
				} else if e.path == target || within && (e.mode == modeLink || path.Ext(e.path) == ".md") {
					take(e)
				}
			}
		}
	}
	return chosen
}

// holders returns the folders in which the named files are config.
func holders(names []string) []string {
	var dirs []string
	for _, name := range names {
		dir, _, found := strings.Cut("/"+name+"/", "/.opencode/")
		if !found && slices.Contains(configNames, path.Base(name)) {
			dir, found = path.Dir("/"+name), true
		}
		if found && !passes(dir, "node_modules") {
			dirs = append(dirs, path.Clean("./"+dir))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
