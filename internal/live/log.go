package live

import (
	"bytes"
	"strings"
	"sync"

	"github.com/permshift/permshift/internal/lazy"
)

// logBuffer collects a program's output while others read it.
type logBuffer struct {
	mu   sync.Mutex
	data []byte
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.data)
}

func (b *logBuffer) contains(text string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return bytes.Contains(b.data, []byte(text))
}

var chatter = lazy.Regexp(`(?m)^timestamp=\S+ level=(?:INFO|DEBUG) .*\n|\x1b\[[0-9;]*m`)

// tail returns the end of the output, without routine lines and colours.
func (b *logBuffer) tail() string {
	text := strings.TrimSpace(chatter().ReplaceAllString(b.String(), ""))
	return strings.ToValidUTF8(text[max(0, len(text)-4000):], "")
}
