package report

import (
	"strings"
	"testing"
)

func TestDiffHidesSecrets(t *testing.T) {
	for _, line := range []string{
		`"apiKey": "S3CRET"`,
		`// "api_key": "S3CRET",`,
		`"oauth": { "clientSecret": "S3CRET" }`,
		`"headers": { "X-Team": "S3CRET", "Authorization": "Bearer S3CRET" }`,
		"\"environment\": {\n  // the \"real\" one\n  \"DB\": \"postgres://u:S3CRET@db\"\n}",
		`"environment": { "A": {env:A}, "B": "S3CRET" }`,
		`"command": ["server", "--token", "S3CRET"]`,
		`"url": "https://u:S3CRET@example.com/mcp"`,
		`"url": "https://example.com/mcp?key=S3CRET"`,
		`"baseURL": "https://example.com/S3CRET0123456789abcdefghijkl/v1"`,
		`    apiKey: S3CRET`,
		"\"apiKey\":\n  \"S3CRET\"",
		`"curl -H 'Authorization: Bearer S3CRET0123456789' *": "allow"`,
		`// was sk-S3CRET0123456789`,
		`// was ghp_S3CRET0123456789, then glpat-S3CRET0123456789 and xoxb-S3CRET0123456789`,
		`"dbPasswd": "S3CRET"`,
	} {
		if got := Diff("f", "", []byte(line+"\n"), []byte("x\n"), false); strings.Contains(got, "S3CRET") || !strings.Contains(got, hidden) {
			t.Errorf("%s gives\n%s", line, got)
		}
	}
}

func TestDiffHidesATokenAfterEitherSeparator(t *testing.T) {
	for _, start := range strings.Fields("sk ghp gho ghs github_pat glpat xoxb xoxp") {
		for _, separator := range []string{"-", "_"} {
			line := "// was " + start + separator + "S3CRET0123456789\n"
			if got := Diff("f", "", []byte(line), []byte("x\n"), false); strings.Contains(got, "S3CRET") {
				t.Errorf("%sgives\n%s", line, got)
			}
		}
	}
}

func TestDiffKeepsRulesAndLayout(t *testing.T) {
	before := "\uFEFF{\r\n\t\"*.key\": \"deny\",\r\n\t\"apiKey\": \"{env:KEY}\"\r\n"
	want := "--- a/old\n+++ b/new\n@@ -1,3 +1,4 @@\n \uFEFF{\r\n \t\"*.key\": \"deny\",\r\n \t\"apiKey\": \"{env:KEY}\"\r\n+}\r\n"
	if got := Diff("new", "old", []byte(before), []byte(before+"}\r\n"), false); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestDiffKeepsTextAsText(t *testing.T) {
	got := Diff("a\x1b[2J", "", []byte("::error::x\n\x1b[31m\x00\n"), []byte("::error::x\ny\n"), false)
	if strings.ContainsAny(got, "\x1b\x00") || strings.Contains(got, " ::error") {
		t.Errorf("got %q", got)
	}
}
