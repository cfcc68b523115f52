package report

import (
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
)

// The codes of the findings that close a page and stand in no list.
const (
	codeOpenCode1  = "opencode-1"
	codeServesBoth = "both-versions"
	codeNoConfig   = "no-config"
)

func isClosing(f golden.Finding) bool {
	return f.Code == codeOpenCode1 || f.Code == codeServesBoth || f.Code == codeNoConfig
}

// fewFindings is how many entries a report may have for its advice to be given in full.
const fewFindings = 3

// equalFindings gathers the findings that say the same, wherever they stand.
func equalFindings(findings []golden.Finding) [][]golden.Finding {
	return groupBy(findings, func(f golden.Finding) [3]string { return [3]string{string(severity(f)), f.Code, f.Message} })
}

// findings adds the findings of one severity to a section, and returns that.
func (v setupView) findings(section *section, of golden.Severity) *section {
	if v.o.Command != "lint" && of != golden.SeverityError {
		section.mostAlike = 3
	}
	groups := equalFindings(slices.DeleteFunc(slices.Clone(v.s.Findings), isClosing))
	inFull := v.o.Verbose || v.o.Command == "lint" || of != golden.SeverityAdvice || len(groups) <= fewFindings && v.o.Command != "migrate"
	groups = slices.DeleteFunc(groups, func(same []golden.Finding) bool { return severity(same[0]) != of })
	var pending []entry
	for i, same := range groups {
		pending = append(pending, v.finding(same, inFull))
		if i+1 == len(groups) || v.o.Command != "lint" || !shareDetails(same[0], groups[i+1][0]) {
			section.add(same[0].Code, withoutRepeats(pending)...)
			pending = nil
		}
	}
	return section
}

// shareDetails reports whether two findings have one line and one fix, which then need to be shown only once.
func shareDetails(a, b golden.Finding) bool {
	return a.Code == b.Code && a.File == b.File && a.Line == b.Line && a.Fix == b.Fix
}

func (v setupView) finding(same []golden.Finding, inFull bool) entry {
	f := same[0]
	placeOf := func(f golden.Finding) string {
		if severity(f) == golden.SeverityError || v.o.Verbose {
			return position(v.path(f.File), f.Line, f.Column)
		}
		return position(v.path(f.File), f.Line, 0)
	}
	others := slices.DeleteFunc(distinct(same, placeOf), func(place string) bool { return place == placeOf(f) })
	spans := []span{{f.Message, prose}}
	// A migration's report has one line for each thing that did not stop it.
	if v.o.Command == "migrate" && !v.o.Verbose && severity(f) != golden.SeverityError && f.Fix != "" {
		spans, f.Fix = []span{{sentenceEnd(f.Message), prose}, {" Fix: ", dim}, {f.Fix, prose}}, ""
	}
	if !inFull && len(others) > 0 {
		spans = append(spans, span{" (and in " + count(len(others), "more place") + ")", dim})
	}
	if v.o.Command == "lint" && f.Code != "" {
		// It is what --ignore and a silencing comment take.
		spans = append(spans, span{" [" + f.Code + "]", dim})
	} else {
		spans = append(spans, v.tag(f.Code))
	}
	e := entry{placed(placeOf(f), spans...)}
	if !inFull {
		return e
	}
	if source := strings.TrimSpace(strings.ReplaceAll(f.Source, "\t", " ")); source != "" {
		e.detail("Line "+number(f.Line), source, literal)
	}
	e.detail("Also at", list(shortPlaces(placeOf(f), others), v.limit(maxPlaces)), literal)
	e.detail("Example", f.Example, literal)
	e.detail("Fix", f.Fix, prose)
	return e
}

// shortPlaces gives only the line of each place that is in the same file as the one before it.
func shortPlaces(first string, places []string) []string {
	short := make([]string, len(places))
	previous, _, _ := strings.Cut(first, ":")
	for i, place := range places {
		file, line, _ := strings.Cut(place, ":")
		short[i] = place
		if file == previous && line != "" && !isAbs(place) {
			short[i] = "line " + line
		}
		previous = file
	}
	return short
}
