package report

import (
	"cmp"
	"strings"

	"github.com/permshift/permshift/golden"
)

// headline says in one line what happened to a setup.
func headline(s *golden.Setup, o Options) []span {
	var said []span
	switch {
	case s.Verdict == golden.NoConfig:
		said = []span{{"No OpenCode config found here.", warn}}
		if len(s.Results) > 0 {
			said = append(said, ended(score(len(s.Results), failed(s))))
		}
	case o.Command == "lint" && (s.Verdict != golden.Error || len(s.Findings) > 0):
		said = []span{ended(tally{}.add(s.Findings).headline())}
		if s.Silenced > 0 {
			said = append(said, span{number(s.Silenced) + " silenced by comments.", prose})
		}
	case o.Command == "test" && s.Verdict != golden.Error:
		said = []span{ended(score(len(s.Results), failed(s)))}
	case o.Command == "migrate":
		said = migrationHeadline(s)
	default:
		said = comparisonHeadline(s)
	}
	var spans []span
	for _, sentence := range said {
		spans = append(spans, span{" ", prose}, sentence)
	}
	return spans[1:]
}

// ended makes a sentence of one of permshift's own phrases.
func ended(s span) span { return span{strings.ToUpper(s.text[:1]) + s.text[1:] + ".", s.style} }

// outcomes say what a verdict means.
var outcomes = map[golden.Verdict]string{
	golden.Equivalent: "no call gets looser or stricter",
	golden.Stricter:   "no call gets looser, and some get stricter",
	golden.Undecided:  "it could not be proved that no call gets looser",
	golden.Looser:     "agents may do more than before",
}

func migrationHeadline(s *golden.Setup) []span {
	outcome := span{cmp.Or(outcomes[s.Verdict], "the verdict is unknown"), verdictStyle(s.Verdict)}
	switch s.Verdict {
	case golden.Error:
		return []span{{"Not migrated. Nothing was written.", bad}}
	case golden.Equivalent:
		outcome.text = "no call gets looser"
	case golden.Looser:
		outcome.text = "some calls get looser"
	}
	files := len(edited(s))
	switch {
	case s.Blocked && (s.Verdict == golden.Looser || s.Verdict == golden.Undecided):
		return []span{{"Blocked: " + strings.Replace(outcome.text, "calls get", "calls would get", 1) + ".", bad}, {"Nothing was written.", prose}}
	case s.Blocked:
		return []span{{"Blocked.", bad}, {"Nothing was written.", prose}}
	case files == 0 && s.Verdict == golden.Equivalent:
		return []span{{"Nothing to migrate.", good}}
	case files == 0 && s.Verdict != golden.Undecided:
		return []span{{"Nothing to migrate here,", strong}, {"but OpenCode 2 makes some calls " + string(s.Verdict) + ".", outcome.style}}
	case files == 0:
		return []span{{"Nothing to migrate.", strong}, ended(outcome)}
	case s.DryRun:
		return []span{{"Would migrate " + count(files, "file") + ".", strong}, ended(outcome)}
	case s.Root == "-":
		return []span{{"Converted.", strong}, ended(outcome)}
	}
	return []span{{"Migrated " + count(files, "file") + ".", strong}, ended(outcome)}
}

func comparisonHeadline(s *golden.Setup) []span {
	outcome, known := outcomes[s.Verdict]
	if !known {
		return []span{{"The setup could not be checked.", bad}}
	}
	if _, accepted := causes(s); len(accepted) > 0 {
		outcome += ", apart from " + count(len(accepted), "accepted difference")
		if s.Verdict == golden.Looser {
			outcome = outcomes[s.Verdict]
		}
	}
	said := []span{ended(span{string(s.Verdict) + ": " + outcome, verdictStyle(s.Verdict)})}
	if len(s.Results) > 0 {
		suite := score(len(s.Results), failed(s))
		said = append(said, span{"Suite: " + suite.text + ".", suite.style})
	}
	return said
}
