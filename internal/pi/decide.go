package pi

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/shell"
	"github.com/permshift/permshift/permission"
)

// Decision is what Pi does with one call.
type Decision struct {
	// Step is the strictest of Steps.
	Step
	Steps []Step
	// Unknown says why the decision is not to be trusted.
	Unknown string
}

// Effect returns the answer to the call.
func (d Decision) Effect() permission.Effect { return d.Rule.Effect }

// Step is one layer's answer for one value.
type Step struct {
	// Layer is Path, Gate or the tool's own surface.
	Layer, Value string
	Rule         *Rule
}

func (d *Decision) add(layer, value string, r *Rule) {
	step := Step{layer, value, r}
	if slices.Contains(d.Steps, step) {
		return
	}
	d.Steps = append(d.Steps, step)
	// Among equals the tool's own rule, which comes last, says the most.
	if d.Rule == nil || r.Effect.Strictness() >= d.Effect().Strictness() {
		d.Step = step
	}
}

// Decide answers a call given in OpenCode 2's names. An edit gets the stricter
// answer of Pi's write and edit, and to read a folder is Pi's ls.
func (p *Policy) Decide(call model.Call) Decision {
	var d Decision
	switch call.Action {
	case "shell":
		p.bash(&d, call.Resource)
	case "read":
		if strings.HasSuffix(call.Resource, "/") || p.IsDir != nil && p.IsDir(p.locate(call.Resource, p.Dir).abs) {
			return p.Tool("ls", call.Resource)
		}
		p.file(&d, "read", call.Resource)
	case "edit":
		for _, file := range slices.Concat([]string{call.Resource}, call.More, call.MoveTo) {
			p.file(&d, "write", file)
			p.file(&d, "edit", file)
		}
	case "grep":
		p.file(&d, "grep", call.Dir)
	case "glob":
		p.file(&d, "find", call.Dir)
	case "skill":
		return p.Tool("skill", call.Resource)
	case Gate:
		at := p.locate(strings.TrimSuffix(call.Resource, "/*")+"/*", p.Dir)
		if !p.outside(at) {
			d.add(Gate, at.abs, &Rule{Effect: permission.Allow, About: "the folder is inside the project"})
			break
		}
		d.add(Gate, at.abs, p.Last(Gate, at.forms...))
	default:
		p.named(&d, call.Action)
	}
	return d
}

// Tool answers a call of one of Pi's tools. The value is the command line, the
// path, the skill's name, or "server:tool" for mcp.
func (p *Policy) Tool(name, value string) Decision {
	var d Decision
	switch name {
	case "bash":
		p.bash(&d, value)
	case "read", "write", "edit", "grep", "find", "ls":
		p.file(&d, name, value)
	case "skill":
		d.add(name, value, p.Last(name, value))
	case "mcp":
		server, tool, _ := strings.Cut(value, ":")
		target, r := p.mcp(server, tool)
		d.add(name, target, r)
	default:
		d.add(name, "*", p.Last(name, "*"))
	}
	return d
}

// mcp tries the names of a tool in turn, and the first that any rule matches
// decides: so a rule for "*" hides every rule for "server:tool".
func (p *Policy) mcp(server, tool string) (string, *Rule) {
	for _, target := range []string{server + "_" + tool, server + ":" + tool, server, tool, "mcp_call", "mcp"} {
		if r := p.Last("mcp", target); r != p.Fallback {
			return target, r
		}
	}
	return server + "_" + tool, p.Fallback
}

// named answers for a tool that OpenCode knows by one name, which may be an
// extension's tool or server_tool. It is the latter if only mcp rules speak of it,
// and the server has the shortest name for which one does.
func (p *Policy) named(d *Decision, name string) {
	own := p.Last(name, "*")
	if slices.Contains(Surfaces, name) {
		own = p.Fallback
	}
	for i := 1; own == p.Fallback && i < len(name)-1; i++ {
		if name[i] != '_' {
			continue
		}
		if target, r := p.mcp(name[:i], name[i+1:]); r != p.Fallback {
			d.add("mcp", target, r)
			return
		}
	}
	d.add(name, "*", own)
}

func (p *Policy) file(d *Decision, tool, typed string) {
	if strings.TrimSpace(typed) == "" {
		d.add(tool, "*", p.Last(tool, "*"))
		return
	}
	at := p.locate(typed, p.Dir)
	p.pathLayer(d, typed, at.forms)
	if p.outside(at) {
		gate := p.Last(Gate, at.forms...)
		if i := slices.IndexFunc(p.Readable, func(r *Rule) bool { return r.Matches(at.real) }); i >= 0 && tool != "write" && tool != "edit" {
			gate = p.Readable[i]
		}
		d.add(Gate, at.abs, gate)
	}
	d.add(tool, typed, p.Last(tool, at.forms...))
}

func (p *Policy) pathLayer(d *Decision, typed string, forms []string) {
	if r := p.Last(Path, forms...); r != noPathRule {
		d.add(Path, typed, r)
	}
}

// location is a path in all the forms by which a rule can match it.
type location struct {
	abs, real string
	forms     []string
}

// literal is a path as typed, less the quotes and the @ that models add.
func (p *Policy) literal(typed string) string {
	return expand(p.Home, strings.TrimPrefix(trimQuotes(strings.TrimSpace(typed)), "@"))
}

func (p *Policy) locate(typed, base string) location {
	literal := p.literal(typed)
	abs := shell.Resolve(base, literal)
	at := location{abs: abs, real: p.real(abs)}
	at.forms = []string{abs, at.real, literal}
	if abs != p.Dir && shell.Within(p.Dir, abs) {
		at.forms = append(at.forms, shell.Relative(p.Dir, abs))
	}
	return at
}

func (p *Policy) real(abs string) string {
	if p.Real == nil {
		return abs
	}
	return p.Real(abs)
}

// Devices are the paths that never count as outside.
var Devices = []string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}

func (p *Policy) outside(at location) bool {
	return !slices.Contains(Devices, at.real) && !shell.Within(p.real(p.Dir), at.real)
}

// trimQuotes drops one quote of either kind from each end, paired or not.
func trimQuotes(s string) string {
	if s != "" && (s[0] == '"' || s[0] == '\'') {
		s = s[1:]
	}
	if n := len(s) - 1; n >= 0 && (s[n] == '"' || s[n] == '\'') {
		s = s[:n]
	}
	return s
}
