package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/shell"
	"github.com/permshift/permshift/permission"
)

// perEffect bounds the examples that are combined with one another.
const perEffect = 6

// examples returns a value for each rule of the surfaces that can win, and
// those of the values that are worth combining: a few of each effect.
func (p *pair) examples(surfaces ...string) (all, few []string) {
	for _, surface := range surfaces {
		rules := p.pi.List(surface)
		var l glob.List
		for _, r := range rules {
			l.Add(glob.Parse(strings.ReplaceAll(r.Pattern, `\`, "\uF8FF")), 0)
		}
		taken := map[permission.Effect]int{}
		for _, part := range p.Split(l, glob.Everything) {
			value, r := strings.ReplaceAll(part.Example, "\uF8FF", `\`), rules[part.Rule]
			if r.Pattern == "*" || value == "" {
				continue
			}
			all = append(all, value)
			if taken[r.Effect] < perEffect {
				few = append(few, value)
			}
			taken[r.Effect]++
		}
	}
	return all, few
}

// probes tries the calls whose decision in Pi rests on what OpenCode's rules never see.
func (p *pair) probes() {
	try := func(command string) { p.try(model.Call{Action: "shell", Resource: command}) }
	commands, few := p.examples("bash")
	few = append(few, "ls")
	for _, command := range slices.Concat(commands, []string{"ls", "sudo ls", "timeout 9 ls", "xargs ls", "bash -c ls"}) {
		for _, form := range []string{"%", "CI=1 %", "% > out.txt", "(%)", "echo a=b %"} {
			try(strings.Replace(form, "%", command, 1))
		}
	}
	for _, command := range []string{
		"export PATH=bin", "cd src", "/usr/bin/env rm notes.txt", "/bin/sh -c ls", "bash -x script.sh", "find . -executable",
		"for f in a; do ls; done", "while true; do ls; done", "if true; then ls; fi",
	} {
		try(command)
	}

	paths, some := p.examples(pi.Path, pi.Gate, "read", "edit", "write", "grep", "find", "ls")
	usual := []string{"/etc/hosts", "src/main.go"}
	for _, file := range slices.Concat(paths, usual, []string{"./src/main.go", "../other/README.md"}) {
		if !slices.Contains(pi.Devices, file) {
			p.file(file)
		}
	}
	for _, file := range slices.Concat(paths, usual, []string{"~/notes.txt", "../other/README.md"}) {
		word := quoted(setup.Tilde(p.pi.Home, file))
		try("cat " + word)
		try("head " + word + " README.md")
		try("echo x > " + word)
		try("grep " + word + " README.md")
		if word == file && !strings.HasPrefix(file, "~") {
			try(`cat "` + file + `"`)
			try("cat '" + file + "'")
		}
	}
	for _, command := range few {
		for _, file := range slices.Concat(some, usual) {
			try(strings.TrimSuffix(command, " x") + " " + quoted(setup.Tilde(p.pi.Home, file)))
		}
	}
}

// quoted returns a path as one word of a command.
func quoted(file string) string {
	if strings.ContainsAny(file, " '\"$`\\&|;<>()") {
		return "'" + strings.ReplaceAll(file, "'", `'\''`) + "'"
	}
	return file
}

// file reaches one path in every way that Pi judges and OpenCode does not.
func (p *pair) file(name string) {
	p.try(model.Call{Action: "grep", Resource: "TODO", Dir: name})
	if name != "/etc/hosts" && name != "src/main.go" {
		p.try(model.Call{Action: "glob", Resource: "*", Dir: name})
	}
	abs := shell.Resolve(p.pi.Dir, name)
	if dir := path.Dir(name); dir != "." {
		p.try(model.Call{Action: "read", Resource: strings.TrimSuffix(dir, "/") + "/"})
	}

	linked, policy := *p, *p.pi
	linked.pi, policy.Real = &policy, func(at string) string {
		if at == p.pi.Dir+"/link" {
			return abs
		}
		return at
	}
	for _, action := range []string{"read", "edit"} {
		if p.try(model.Call{Action: action, Resource: name}).gap() != 0 {
			continue
		}
		link := model.Call{Action: action, Resource: "link"}
		if t := linked.play(link, ""); t.gap() > 0 && p.play(link, "").gap() == 0 {
			t.call.Resource = "link -> " + setup.Tilde(p.pi.Home, name)
			p.record(t, symlink)
		}
		// Global rules also hold where the file is in the project, and so has a relative path.
		if dir := path.Dir(abs); p.setup.Global && dir != "/" && !shell.Within(p.pi.Dir, abs) {
			moved := p.at(dir)
			if t := moved.play(model.Call{Action: action, Resource: path.Base(abs)}, ""); t.gap() > 0 {
				moved.record(t, startFolder)
			}
		}
	}
}
