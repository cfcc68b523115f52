package lint

import (
	"bytes"
	"fmt"
	"testing"
)

// FuzzFix wants any text to be linted without a crash, and a second fix to change nothing.
func FuzzFix(f *testing.F) {
	for _, c := range cases {
		for _, data := range c.fires {
			f.Add(data)
		}
	}
	f.Add(`[{"permission": "bash", "pattern": "~", "action": "ask"}]`)
	f.Fuzz(func(t *testing.T, data string) {
		once := Fix(text(data), Options{}).Setup
		if twice := Fix(once, Options{}).Setup; !bytes.Equal(once.Given.Data, twice.Given.Data) {
			t.Errorf("first:\n%s\nsecond:\n%s", once.Given.Data, twice.Given.Data)
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	rules := []string{"shell|*|ask"}
	for i := range 250 {
		rules = append(rules, fmt.Sprintf("shell|cmd%d sub *|allow", i), fmt.Sprintf("shell|* --flag%d*|deny", i))
	}
	s := text(inV2(rules...)["opencode.json"])
	for b.Loop() {
		Check(s, Options{})
	}
}
