package golden_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/permshift/permshift/golden"
)

func ExampleParseSuite() {
	suite, err := golden.ParseSuite("suite.yaml", []byte(`queries:
  - { shell: git push origin main, expect: deny }
  - { agent: reviewer, every: { edit: "*" }, expect: deny }
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, q := range suite.Queries {
		fmt.Printf("%s: %s %q is %s (every: %t)\n", q.Agent, q.Action, q.Resource, q.Expect, q.Every)
	}
	// Output:
	// build: shell "git push origin main" is deny (every: false)
	// reviewer: edit "*" is deny (every: true)
}

// What a command prints with --format json decodes to a Report.
func ExampleReport() {
	var report golden.Report
	err := json.Unmarshal([]byte(`{"schema": 1, "setups": [{"root": ".", "verdict": "looser", "differences": [{
		"kind": "call", "direction": "looser", "agent": "build", "action": "shell", "resource": "rm x",
		"before": {"effect": "deny", "source": "opencode.json:4"}, "after": {"effect": "allow", "source": "built-in"}}]}]}`), &report)
	if err != nil {
		log.Fatal(err)
	}
	for _, setup := range report.Setups {
		for _, d := range setup.Differences {
			if d.Direction == golden.Looser && !d.Accepted {
				fmt.Printf("%s: %s %q was %s and is %s\n", d.Agent, d.Action, d.Resource, d.Before.Effect, d.After.Effect)
			}
		}
	}
	// Output: build: shell "rm x" was deny and is allow
}
