// Package console stands between a command and its standard streams. It keeps the
// first failed write, so that no command can overlook one, and shows that a long
// run is alive until the command prints something itself.
package console

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// Console holds the standard streams of one run. It is safe for concurrent use.
type Console struct {
	Stdout, Stderr *Stream

	mu      sync.Mutex
	err     error
	printed bool
	drawn   int // the width of the status line on the screen
}

// Stream is stdout or stderr.
type Stream struct {
	console *Console
	name    string
	w       io.Writer
}

// New returns a Console that writes to stdout and stderr.
func New(stdout, stderr io.Writer) *Console {
	c := &Console{}
	c.Stdout, c.Stderr = &Stream{c, "stdout", stdout}, &Stream{c, "stderr", stderr}
	return c
}

func (s *Stream) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	c := s.console
	c.mu.Lock()
	defer c.mu.Unlock()
	c.printed = true
	c.erase()
	n, err := s.w.Write(p)
	if err == nil {
		return n, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	err = fmt.Errorf("cannot write to %s: %w", s.name, err)
	if c.err == nil {
		c.err = err
	}
	return n, err
}

// Err returns the first failed write.
func (c *Console) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// IsTerminal reports whether w, a file or a [Stream], is a terminal.
func IsTerminal(w io.Writer) bool {
	if s, ok := w.(*Stream); ok {
		w = s.w
	}
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Colored reports whether what is written to w should have colours.
func Colored(w io.Writer) bool {
	return IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// ShowActivity says on stderr how long the command has been working, until it prints
// anything or stop is called: each second on a terminal, and now and then in a log.
func (c *Console) ShowActivity() (stop func()) {
	interval := 30 * time.Second
	if IsTerminal(c.Stderr) {
		interval = time.Second
	}
	start, ticker, done := time.Now(), time.NewTicker(interval), make(chan struct{})
	go func() {
		for {
			select {
			case now := <-ticker.C:
				c.status(fmt.Sprintf("permshift: still working after %s; Ctrl-C stops it safely", now.Sub(start).Round(time.Second)))
			case <-done:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(done)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.printed = true
		c.erase()
	}
}

func (c *Console) status(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.printed:
	case IsTerminal(c.Stderr):
		c.drawn = max(c.drawn, len(text))
		fmt.Fprintf(c.Stderr.w, "\r%-*s", c.drawn, text)
	default:
		fmt.Fprintln(c.Stderr.w, text)
	}
}

// erase uses spaces, which work on consoles that know no escape sequences.
func (c *Console) erase() {
	if c.drawn > 0 {
		fmt.Fprintf(c.Stderr.w, "\r%*s\r", c.drawn, "")
		c.drawn = 0
	}
}
