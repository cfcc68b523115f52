package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/permshift/permshift/golden"
)

// How much of each list a summary shows, unless it is verbose.
const (
	// namesRoom is the characters that the names of failing setups may take, and namesRoomOthers those for one cause.
	namesRoom       = 2000
	namesRoomOthers = 80
	// maxDetailed is the setups of which a failed query says how each fails.
	maxDetailed = 30
	// namesWidth is where a list of names goes on to the next line.
	namesWidth = 100
)

// A roll counts setups and names the first ones.
type roll struct {
	n     int
	names []string
	width int
}

// add counts a setup, and names it unless the names so far fill the room.
func (r *roll) add(name string, room int) {
	r.n++
	if r.width < room {
		r.names, r.width = append(r.names, name), r.width+len(name)+len(", ")
	}
}

// lines lists the names, a few on each line. The first line opens with label.
func (r *roll) lines(as role, label string) []line {
	var lines []line
	for rest := r.names; len(rest) > 0; label = "" {
		n, width := 1, len(rest[0])
		for ; n < len(rest) && width+len(rest[n]) < namesWidth; n++ {
			width += len(rest[n]) + len(", ")
		}
		spans := []span{{label, dim}, {strings.Join(rest[:n], ", "), literal}}
		rest = rest[n:]
		if len(rest) > 0 {
			spans = append(spans, span{",", prose})
		} else if more := r.n - len(r.names); more > 0 {
			spans = append(spans, span{" and " + number(more) + " more", prose})
		}
		lines = append(lines, line{role: as, spans: spans})
	}
	return lines
}

// A topic is one code of a difference or a finding, across the setups.
type topic struct {
	// shown has an entry for each of the first setups, and others names the rest.
	shown  []entry
	others roll
	setups int
	// last is the number of the last setup counted.
	last int
}

// topics are those of one section of a summary.
type topics struct {
	head span
	// most is how many topics are listed, and shown for how many setups each is given in full.
	most, shown int
	byCode      map[string]*topic
	all         []*topic
	// counted is set if the topics only count their setups.
	counted bool
}

func newTopics(head span, most, shown int, verbose bool) *topics {
	return &topics{head: head, most: capped(most, verbose), shown: capped(shown, verbose), byCode: map[string]*topic{}}
}

// note counts a setup, known by its number, for a code. It returns nil if it has done so before.
func (ts *topics) note(code string, setup int) *topic {
	t := ts.byCode[code]
	if t == nil {
		t = &topic{}
		ts.byCode[code], ts.all = t, append(ts.all, t)
	}
	if t.last == setup {
		return nil
	}
	t.setups, t.last = t.setups+1, setup
	return t
}

// count adds a setup to a topic whose words are the same for all.
func (ts *topics) count(code string, setup int, words ...span) {
	ts.counted = true
	if t := ts.note(code, setup); t != nil && t.shown == nil {
		t.shown = []entry{{item(words...)}}
	}
}

// see adds a setup to a topic. describe is called if the setup is to be shown in full.
func (ts *topics) see(code string, setup int, name string, describe func() entry) {
	switch t := ts.note(code, setup); {
	case t == nil:
	case len(t.shown) < ts.shown:
		t.shown = append(t.shown, describe())
	default:
		t.others.add(name, namesRoomOthers)
	}
}

// section lists the topics, those of the most setups first.
func (ts *topics) section() *section {
	s := &section{head: ts.head, most: ts.most}
	for _, t := range slices.SortedStableFunc(slices.Values(ts.all), func(a, b *topic) int { return cmp.Compare(b.setups, a.setups) }) {
		e := withoutRepeats(t.shown)
		if ts.counted {
			e[0].spans = append(slices.Clip(e[0].spans), span{" (" + count(t.setups, "setup") + ")", dim})
		}
		s.add("", append(e, t.others.lines(roleDetail, "Likewise in: ")...)...)
	}
	s.applyCaps(ts.most)
	return s
}

// withoutRepeats joins entries into one. A detail that the next entry has too, such as a fix, is given only there.
func withoutRepeats(entries []entry) entry {
	var joined entry
	for i, e := range entries {
		for _, l := range e {
			repeated := i+1 < len(entries) && slices.ContainsFunc(entries[i+1], func(next line) bool { return slices.Equal(next.spans, l.spans) })
			if l.role == roleItem || !repeated {
				joined = append(joined, l)
			}
		}
	}
	return joined
}

// failedQueries gathers the failures of a suite by query.
type failedQueries struct {
	verbose bool
	all     []*failedQuery
	byQuery map[golden.Result]*failedQuery
}

type failedQuery struct {
	// query is a Result without its agent and its answer.
	query  golden.Result
	setups int
	// shown has a line for each way in which the first setups fail, and others names the rest.
	shown  []line
	others roll
}

func (fq *failedQueries) add(s *golden.Setup) {
	failures := slices.DeleteFunc(slices.Clone(s.Results), func(r golden.Result) bool { return r.Passed })
	queryOf := func(r golden.Result) golden.Result {
		return golden.Result{File: r.File, Line: r.Line, Action: r.Action, Resource: r.Resource, Every: r.Every, Expect: r.Expect}
	}
	for _, results := range groupBy(failures, queryOf) {
		q := fq.find(queryOf(results[0]))
		q.setups++
		if q.setups > capped(maxDetailed, fq.verbose) {
			q.others.add(s.Root, namesRoom)
			continue
		}
		for _, same := range groupBy(results, func(r golden.Result) golden.Result { r.Agent = ""; return r }) {
			q.shown = append(q.shown, line{role: roleDetail, spans: fq.describe(s.Root, same)})
		}
	}
}

func (fq *failedQueries) find(query golden.Result) *failedQuery {
	if fq.byQuery == nil {
		fq.byQuery = map[golden.Result]*failedQuery{}
	}
	if fq.byQuery[query] == nil {
		fq.byQuery[query] = &failedQuery{query: query}
		fq.all = append(fq.all, fq.byQuery[query])
	}
	return fq.byQuery[query]
}

// describe says how some agents of one setup fail a query, all in the same way.
func (fq *failedQueries) describe(root string, same []golden.Result) []span {
	r := same[0]
	spans := []span{{cmp.Or(under(root, r.Cwd), root), literal}, {": ", prose}}
	if r.Got.Effect == "" {
		return append(spans, span{r.Message, prose})
	}
	agents := distinct(same, func(r golden.Result) string { return r.Agent })
	spans = append(spans, span{r.Got.Effect + " for ", prose}, span{list(agents, capped(maxAgents, fq.verbose)), literal})
	if r.Counterexample != "" {
		spans = append(spans, span{" on ", prose}, span{r.Counterexample, quoted})
	}
	if r.Got.Rule == "" {
		spans = append(spans, span{", by OpenCode's own rules", prose})
	} else {
		spans = append(spans, span{", by ", prose}, span{decidedBy(root, r.Got), literal})
	}
	if r.Message != "" {
		spans = append(spans, span{"; " + r.Message, prose})
	}
	return spans
}

// section lists the queries in the order of their suite.
func (fq *failedQueries) section() *section {
	s := &section{head: span{"Failed:", bad}}
	inOrder := func(a, b *failedQuery) int {
		return cmp.Or(cmp.Compare(a.query.File, b.query.File), cmp.Compare(a.query.Line, b.query.Line))
	}
	for _, q := range slices.SortedStableFunc(slices.Values(fq.all), inOrder) {
		r := q.query
		head := placed(position(r.File, r.Line, 0), span{query(r), literal}, span{": expected " + r.Expect + "; fails in " + count(q.setups, "setup"), prose})
		s.add("", slices.Concat([]line{head}, q.shown, q.others.lines(roleDetail, "Likewise in: "))...)
	}
	return s
}
