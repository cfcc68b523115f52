package report

import (
	"bufio"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/permshift/permshift/internal/realpath"
	"github.com/permshift/permshift/internal/write"
)

const nothingToUndo = "Nothing to undo here."

// maxUndone is how many files undo lists, unless it is verbose.
const maxUndone = 20

// Undone says which files undo put back, or would in a dry run. It prints nothing if every setup was refused.
func Undone(w io.Writer, o Options, setups []write.Setup, dryRun bool) error {
	files, changed, refused := []line{}, 0, 0
	for _, s := range setups {
		if s.Err != nil {
			refused++
			continue
		}
		for _, path := range s.Restored {
			files = append(files, item(span{o.shorten(path), literal}))
		}
		for _, path := range s.Removed {
			files = append(files, item(span{o.shorten(path), literal}, span{" (removed)", prose}))
		}
		if len(s.Restored)+len(s.Removed) > 0 {
			changed++
		}
	}
	what := count(len(files), "file")
	if changed > 1 {
		what += " in " + count(changed, "setup")
	}
	p := &page{verbose: o.Verbose}
	switch {
	case len(setups) == 0:
		p.add(roleTitle, span{nothingToUndo, strong})
	case refused == len(setups):
		return nil
	case len(files) == 0:
		p.add(roleTitle, span{"No file needed putting back.", strong})
	case dryRun:
		p.add(roleTitle, span{"Would undo the changes to " + what + ".", strong})
	default:
		p.add(roleTitle, span{"Undid the changes to " + what + ".", good})
	}
	each(p, files, maxUndone, func(l line) { p.item(l.spans...) })
	return o.printPage(w, p)
}

// NotUndone says which setups and files undo left as they are, and why. It prints nothing if there are none.
func NotUndone(w io.Writer, o Options, setups []write.Setup) error {
	p := &page{verbose: o.Verbose}
	for _, s := range setups {
		switch {
		case s.Err != nil:
			p.entry(span{s.Root, literal}, span{" is left as it is:", prose})
			for reason := range strings.SplitSeq(s.Err.Error(), "\n") {
				p.item(span{reason, prose})
			}
		case len(s.Edited) > 0:
			p.entry(span{"Edited since, and so kept. The originals are in ", prose}, span{s.Journal, literal})
			for _, path := range s.Edited {
				p.item(span{o.shorten(path), literal})
			}
		}
	}
	return o.printPage(w, p)
}

// Runs lists the runs that can be undone, one on each line, with the id first.
func Runs(w io.Writer, o Options, runs []write.PastRun) error {
	p := &page{verbose: true}
	if len(runs) == 0 {
		p.add(roleTitle, span{nothingToUndo, strong})
	}
	for _, run := range runs {
		what := span{count(len(run.Roots), "setup"), prose}
		if len(run.Roots) == 1 {
			what = span{run.Roots[0], literal}
		}
		note := ""
		if run.Interrupted {
			note = " (interrupted)"
		}
		if run.Err != nil {
			note += " (" + run.Err.Error() + ")"
		}
		p.entry(span{run.ID, literal}, span{"  " + run.Time.Local().Format(time.DateTime) + "  ", prose}, what, span{note, prose})
	}
	return o.printPage(w, p)
}

// shorten makes a real path relative to the working folder, if it lies below that.
func (o Options) shorten(path string) string {
	if rel, err := filepath.Rel(realpath.Of(o.Dir), path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

// printPage prints one page as Markdown if that is the format, and otherwise as text.
func (o Options) printPage(w io.Writer, p *page) error {
	out := bufio.NewWriter(w)
	var to printer = &textPrinter{out: out, color: o.Color}
	if o.Format == Markdown {
		to = &markdownPrinter{out: out}
	}
	to.print(p, false)
	to.end()
	return out.Flush()
}
