package live

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/permshift/permshift/internal/lazy"
)

// command is a program to run in a sandbox.
type command struct {
	Path      string
	Args, Env []string
	Dir       string
}

// process is a running command. Code is its exit code once done is closed.
type process struct {
	done chan struct{}
	code int
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// environment is all that the program inherits. PATH is passed on because it
// needs git, ripgrep and a shell.
func (s *Server) environment(extra map[string]string) ([]string, error) {
	env := map[string]string{
		"PATH":                os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM": "1",
		// Watchers would reload a folder halfway through a change.
		"OPENCODE_DISABLE_FILEWATCHER":              "1",
		"OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
		"OPENCODE_DISABLE_FFF":                      "1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS":          "1",
		"OPENCODE_DB":                               ":memory:",
	}
	fixed := map[string]string{
		"HOME":                          s.Home,
		"TMPDIR":                        s.Temp,
		"OPENCODE_PASSWORD":             s.password,
		"OPENCODE_SERVER_PASSWORD":      s.password,
		"OPENCODE_DISABLE_AUTOUPDATE":   "1",
		"OPENCODE_DISABLE_MODELS_FETCH": "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
		// A catalog of models adds the scripted one without touching the config.
		"OPENCODE_MODELS_PATH": s.catalogPath(),
		modelKeyVariable:       "none",
		// OpenCode 1 starts an install in every config folder, and waits for it
		// before the first tool call. It must fail at once.
		"npm_config_offline":       "true",
		"npm_config_fetch_retries": "0",
		"npm_config_registry":      s.model.url + "/refused/",
		"NO_PROXY":                 "127.0.0.1",
		"no_proxy":                 "127.0.0.1",
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		fixed[name], fixed[strings.ToLower(name)] = s.model.url, s.model.url
	}
	if runtime.GOOS == "windows" {
		fixed["SystemRoot"], fixed["USERPROFILE"] = os.Getenv("SystemRoot"), s.Home
		fixed["TEMP"], fixed["TMP"] = s.Temp, s.Temp
	}
	for name, value := range extra {
		if _, ok := fixed[name]; ok {
			return nil, fmt.Errorf("the variable %s cannot be set: it keeps the server to itself", name)
		}
		env[name] = value
	}
	maps.Copy(env, fixed)
	list := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list, nil
}

var versionPattern = lazy.Regexp(`(?m)^(?:opencode )?v?([12]\.\d+\.\d+\S*)\s*$`)

// versions remembers each program's answer, which takes OpenCode 1 nearly as
// long as starting a server.
var versions sync.Map

func programVersion(ctx context.Context, cmd command, isolate bool) (string, error) {
	info, err := os.Stat(cmd.Path)
	if err != nil {
		return "", err
	}
	key := fmt.Sprint(cmd.Path, info.Size(), info.ModTime())
	if known, ok := versions.Load(key); ok {
		return known.(string), nil
	}
	box, err := newSandbox(isolate)
	if err != nil {
		return "", err
	}
	defer box.close()
	var out logBuffer
	cmd.Args = []string{"--version"}
	proc, err := box.run(cmd, &out)
	if err != nil {
		return "", err
	}
	select {
	case <-proc.done:
	case <-ctx.Done():
		return "", fmt.Errorf("no answer to --version: %w", ctx.Err())
	}
	match := versionPattern().FindStringSubmatch(out.String())
	if match == nil {
		return "", fmt.Errorf("not OpenCode 1 or 2: --version printed %q", out.tail())
	}
	versions.Store(key, match[1])
	return match[1], nil
}
