package walk

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// settings is the part of git's configuration that bears on ignoring.
type settings struct {
	excludesFile string
	ignoreCase   bool
}

type userConfig struct {
	settings
	excludes []rule
}

type repoConfig struct {
	ignoreCase bool
	excludes   []rule // the user's, then info/exclude
}

func loadUserConfig() userConfig {
	var u userConfig
	var files []string
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	xdg := expandHome(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"))
	if global, ok := os.LookupEnv("GIT_CONFIG_GLOBAL"); ok {
		files = append(files, global)
	} else {
		files = append(files, filepath.Join(xdg, "git", "config"), expandHome("~/.gitconfig"))
	}
	u.excludesFile = filepath.Join(xdg, "git", "ignore")
	for _, file := range files {
		u.read(file, maxIncludeDepth)
	}
	if filepath.IsAbs(u.excludesFile) {
		u.excludes = parseRules(readSmall(u.excludesFile, os.Stat))
	}
	return u
}

func loadRepoConfig(repo string, user userConfig) repoConfig {
	common := commonDir(repo)
	s, excludes := user.settings, user.excludes
	// Includes are not followed here: a repository could make them branch without end.
	s.read(join(common, "config"), 0)
	if s.excludesFile != user.excludesFile || !filepath.IsAbs(s.excludesFile) {
		excludes = parseRules(readSmall(from(repo, s.excludesFile), os.Stat))
	}
	if own := parseRules(readSmall(filepath.Join(common, "info", "exclude"), os.Stat)); len(own) > 0 {
		excludes = slices.Concat(excludes, own)
	}
	return repoConfig{s.ignoreCase, excludes}
}

// gitDir returns the folder with a work tree's index. A submodule or linked
// work tree has a .git file that points to it.
func gitDir(repo string) string {
	dir := join(repo, ".git")
	if target, ok := strings.CutPrefix(readSmall(dir, os.Stat), "gitdir: "); ok {
		return from(repo, strings.TrimSpace(target))
	}
	return dir
}

// commonDir returns the folder with a repository's config, which linked work trees share.
func commonDir(repo string) string {
	dir := gitDir(repo)
	if dir == join(repo, ".git") {
		return dir
	}
	return from(dir, strings.TrimSpace(readSmall(join(dir, "commondir"), os.Stat)))
}

const maxIncludeDepth = 5

// read applies one config file. Conditional includes are not evaluated.
func (s *settings) read(file string, depth int) {
	var section string
	for line := range strings.Lines(readSmall(file, os.Stat)) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, value, hasValue := strings.Cut(line, "=")
		is := func(wantSection, wantKey string) bool {
			return strings.EqualFold(section, wantSection) && strings.EqualFold(strings.TrimSpace(key), wantKey)
		}
		switch {
		case is("core", "excludesFile"):
			s.excludesFile = expandHome(unquote(value))
		case is("core", "ignoreCase"):
			s.ignoreCase = !hasValue || isTrue(unquote(value))
		case is("include", "path") && depth > 0:
			s.read(from(filepath.Dir(file), expandHome(unquote(value))), depth-1)
		}
	}
}

// unquote drops a value's quotes, escapes and comment.
func unquote(value string) string {
	var out []byte
	quoted := false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(value):
			i++
			out = append(out, value[i])
		case (c == '#' || c == ';') && !quoted:
			i = len(value)
		default:
			out = append(out, c)
		}
	}
	return strings.TrimSpace(string(out))
}

func isTrue(value string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}

func expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path
	}
	// Git prefers HOME on Windows too.
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(os.Getenv("HOME"), home, os.DevNull), rest)
}

// from returns path as seen from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
