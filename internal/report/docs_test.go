package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// snippet returns the first code block in that language under a heading of a docs page.
func snippet(t *testing.T, page, heading, language string) string {
	t.Helper()
	rest := strings.ReplaceAll(readFile(t, "../../docs/"+page), "\r\n", "\n")
	_, rest, _ = strings.Cut(rest, "\n## "+heading+"\n")
	_, rest, _ = strings.Cut(rest, "```"+language+"\n")
	block, _, ok := strings.Cut(rest, "```")
	if !ok {
		t.Fatalf("%s has no %s under %q", page, language, heading)
	}
	return block
}

func TestDocsExamples(t *testing.T) {
	validate(t, JSON, snippet(t, "reports.md", "JSON", "json"))
	s := blocked()
	s.Differences = append(s.Differences[:0], push("build", "git push origin main"), push("plan", "git push origin main"))
	s.Checked.Agents = 4
	if got := render(t, Options{Command: "migrate"}, s); got != snippet(t, "reports.md", "Reading the text", "text") {
		t.Errorf("reports.md should show:\n%s", got)
	}
}

func TestDocsWorkflowPassesActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("actionlint must be on PATH in CI")
		}
		t.Skip("actionlint is not on PATH")
	}
	cmd := exec.Command("actionlint", "-")
	cmd.Stdin = strings.NewReader(snippet(t, "ci.md", "GitHub Actions", "yaml"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

// The jobs' scripts must pass on the accepted differences and hand back verify's status.
func TestDocsScripts(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash on Unix")
	}
	var doc struct {
		Jobs      map[string]struct{ Steps []struct{ Run string } }
		Permshift struct{ Script []string }
		Repos     []struct{ Hooks []struct{ Entry string } }
	}
	for _, heading := range []string{"GitHub Actions", "GitLab CI", "pre-commit"} {
		if err := yaml.Unmarshal([]byte(snippet(t, "ci.md", heading, "yaml")), &doc); err != nil {
			t.Fatal(err)
		}
	}
	for _, script := range []string{doc.Jobs["permissions-check"].Steps[3].Run, doc.Permshift.Script[0], doc.Repos[0].Hooks[0].Entry} {
		dir := t.TempDir()
		write := func(name, content string) {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		status := func() int {
			cmd := exec.Command("bash", "-ec", script)
			cmd.Dir = dir
			cmd.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "GITHUB_STEP_SUMMARY=summary.md", "RUNNER_TEMP=.", "CI_MERGE_REQUEST_DIFF_BASE_SHA=abc"}
			if out, err := cmd.CombinedOutput(); len(out) > 0 {
				t.Errorf("%v: %s", err, out)
			}
			return cmd.ProcessState.ExitCode()
		}
		write("git", "#!/bin/sh\n")
		write("permshift", "#!/bin/sh\ncase $* in *'--accept permshift.accept.yaml'*) ;; 'verify --base '?*) exit 1 ;; esac\n")
		before := status()
		write("permshift.accept.yaml", "")
		if after := status(); before != 1 || after != 0 {
			t.Errorf("exit %d, then %d with the difference accepted:\n%s", before, after, script)
		}
	}
}
