package recipes_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/permshift/permshift/recipes"
)

func ExampleNew() {
	r, err := recipes.New("plan-dir", recipes.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", r.Text)
	// Output:
	// {
	//   "$schema": "https://opencode.ai/config.json",
	//   "agents": {
	//     "plan": {
	//       "permissions": [
	//         { "action": "edit", "resource": "~/.opencode/plan/*", "effect": "allow" },
	//         { "action": "edit", "resource": ".opencode/plan/*", "effect": "allow" },
	//         { "action": "external_directory", "resource": "~/.opencode/plan/*", "effect": "allow" },
	//         { "action": "subagent", "resource": "general", "effect": "deny" }
	//       ]
	//     }
	//   }
	// }
}

func ExampleRecipe_Into() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "team.json")
	config := `{
  "agents": {
    "deploy": {
      "permissions": [{ "action": "shell", "resource": "git push *", "effect": "allow" }]
    }
  }
}`
	if err := os.WriteFile(path, []byte(config), 0o644); err != nil {
		log.Fatal(err)
	}

	r, err := recipes.New("no-destroy", recipes.Options{})
	if err != nil {
		log.Fatal(err)
	}
	edit, err := r.Into(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("blocked:", edit.Report.Blocked)
	for _, result := range edit.Report.Results {
		if !result.Passed {
			fmt.Println(result.Got.Source, result.Got.Rule)
			break
		}
	}
	// Output:
	// blocked: true
	// team.json:4 shell "git push *" allow
}
