package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf16"

	"github.com/permshift/permshift/golden"
)

// jsonReport streams a golden.Report.
type jsonReport struct {
	array   jsonArray
	command string
}

func (j *jsonReport) begin() error {
	if j.array.n > 0 {
		return nil
	}
	fmt.Fprintf(j.array.out, "{\n  \"schema\": %d,\n", golden.SchemaVersion)
	if j.command != "" {
		command, err := marshal(j.command, "")
		if err != nil {
			return err
		}
		fmt.Fprintf(j.array.out, "  \"command\": %s,\n", command)
	}
	fmt.Fprint(j.array.out, `  "setups": `)
	return nil
}

func (j *jsonReport) add(s *golden.Setup) error {
	if err := j.begin(); err != nil {
		return err
	}
	s.Files = orEmpty(s.Files)
	s.Differences = orEmpty(s.Differences)
	s.OpenCodeChanges = orEmpty(s.OpenCodeChanges)
	s.Findings = orEmpty(s.Findings)
	return j.array.add(s)
}

func (j *jsonReport) finish() error {
	if err := j.begin(); err != nil {
		return err
	}
	j.array.end()
	fmt.Fprint(j.array.out, "\n}\n")
	return nil
}

func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}

// jsonArray writes an array one element at a time.
type jsonArray struct {
	out    *bufio.Writer
	indent string // of the elements
	n      int
}

func (a *jsonArray) add(v any) error {
	data, err := marshal(v, a.indent)
	if err != nil {
		return err
	}
	lead := ","
	if a.n == 0 {
		lead = "["
	}
	a.n++
	fmt.Fprintf(a.out, "%s\n%s%s", lead, a.indent, data)
	return nil
}

func (a *jsonArray) end() {
	if a.n == 0 {
		fmt.Fprint(a.out, "[]")
		return
	}
	fmt.Fprintf(a.out, "\n%s]", a.indent[2:])
}

// marshal encodes v so that it is safe on a terminal and in a CI log, and still
// decodes to the same strings. All that it rewrites can only occur inside a string.
func marshal(v any, prefix string) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent(prefix, "  ")
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	data := bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
	if bytes.Contains(data, []byte("##")) {
		data = logCommand.ReplaceAll(data, []byte(`${1}\u005b`))
	}
	hidden := func(r rune) bool { return r > '~' && !strconv.IsPrint(r) }
	if !bytes.ContainsFunc(data, hidden) {
		return data, nil
	}
	var safe bytes.Buffer
	for _, r := range string(data) {
		if !hidden(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.Bytes(), nil
}
