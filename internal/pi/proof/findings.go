package proof

import (
	"fmt"
	"slices"

	"github.com/permshift/permshift/golden"
	"github.com/permshift/permshift/internal/glob"
	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/pi"
	"github.com/permshift/permshift/internal/prove"
	"github.com/permshift/permshift/permission"
)

// Findings adds what the user should know about the Pi files. A file that
// permshift cannot read is an error. With strict, so is one whose rules Pi runs without.
func Findings(report *golden.Setup, s *pi.Setup, strict bool) {
	for _, f := range s.Files {
		severity := golden.SeverityWarning
		if f.Unknown || f.Broken && strict {
			severity = golden.SeverityError
		}
		for _, p := range f.Problems {
			if f.Broken && strict && f != s.Given {
				p.Remedy += ", or pass --skip-broken to go without it as Pi does"
			}
			prove.Note(report, prove.Finding(p, severity))
		}
	}
	note := func(at model.Source, severity golden.Severity, code, cause, remedy string) {
		prove.Note(report, prove.Finding(model.Problem{Source: at, Code: code, Cause: cause, Remedy: remedy}, severity))
	}
	if at := s.Yolo(); at != nil {
		note(*at, golden.SeverityWarning, "pi-yolo", "yoloMode is on, so every ask counts as an allow", "turn it off first if you want the prompts")
	}
	for _, agent := range append([]string{""}, s.Agents()...) {
		p := s.Policy(agent)
		for _, tool := range []string{"bash", "read", "write", "edit"} {
			rules, hider := p.List(tool), p.Last(tool, "*")
			hasExceptions := slices.ContainsFunc(rules[slices.Index(rules, hider):], func(r *pi.Rule) bool { return r.Effect != permission.Deny })
			if hider.Effect == permission.Deny && hasExceptions {
				note(hider.Source, golden.SeverityWarning, "pi-hidden-tool",
					"for this deny Pi withholds "+tool+" from the model, exceptions and all; OpenCode offers the tool, and the exceptions apply",
					"remove the exceptions if you do not want them")
			}
		}
		for _, r := range p.Rules {
			switch twin := nearNames[r.Surface]; {
			case slices.Contains(pi.Surfaces, r.Surface) || !glob.IsLiteral(r.Surface):
			case !r.Matches("*"):
				note(r.Source, golden.SeverityWarning, "pi-ignored-rule", "Pi decides "+r.Surface+" by name alone, so this pattern never matches", "give the tool one effect")
			case twin != "":
				note(r.Source, golden.SeverityAdvice, "pi-tool-name", fmt.Sprintf("this rule is for a tool named %s, and does not reach OpenCode's own %s", r.Surface, twin),
					"add a rule for "+twin+" to the OpenCode config if you want one")
			}
		}
	}
	top := s.Only(s.Global).Policy("")
	for _, surface := range []string{"bash", "read", "write", "edit", "skill", pi.Path, pi.Gate} {
		rules := top.List(surface)
		prover, l := glob.NewProver(glob.DefaultBudget), glob.List{}
		for _, r := range rules {
			l.Add(glob.Parse(r.Pattern), 0)
		}
		parts := prover.Split(l, glob.Everything)
		for i, r := range rules {
			if r.Surface == surface && !r.Builtin() && !prover.Spent() && !slices.ContainsFunc(parts, func(p glob.Part) bool { return p.Rule == i }) {
				note(r.Source, golden.SeverityAdvice, "pi-shadowed-rule", r.String()+" never wins, as later rules match all that it does", "move it after them, or remove it")
			}
		}
	}
}

// nearNames maps names that tools have in Pi's extensions to OpenCode's for the like.
var nearNames = map[string]string{
	"web_search": "websearch", "web_fetch": "webfetch", "fetch_content": "webfetch", "task": "subagent", "ask_user": "question",
	"shell": "shell", "glob": "glob",
}
