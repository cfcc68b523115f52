package frontmatter_test

import (
	"fmt"
	"log"

	"github.com/permshift/permshift/frontmatter"
)

func ExampleFile_Decode() {
	file, err := frontmatter.Parse([]byte(`---
description: Use when: a change needs review
steps: 010
---
You review code.
`))
	if err != nil {
		log.Fatal(err)
	}
	var agent struct {
		Description string
		Steps       int
	}
	if err := file.Decode(&agent); err != nil {
		log.Fatal(err)
	}
	fmt.Println(file.Keys())
	fmt.Printf("%+v\n", agent)
	fmt.Print(file.Body())
	// Output:
	// [description steps]
	// {Description:Use when: a change needs review Steps:8}
	// You review code.
}

func ExampleFile_Set() {
	file, err := frontmatter.Parse([]byte(`---
# Kept as typed.
description:   'Reviews code'
mode: primary # for now
---
You review code.
`))
	if err != nil {
		log.Fatal(err)
	}
	type rule struct {
		Action   string `json:"action"`
		Resource string `json:"resource"`
		Effect   string `json:"effect"`
	}
	if err := file.Set("mode", "subagent"); err != nil {
		log.Fatal(err)
	}
	if err := file.Set("permissions", []rule{{"shell", "git push *", "deny"}}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", file.Bytes())
	// Output:
	// ---
	// # Kept as typed.
	// description:   'Reviews code'
	// mode: subagent # for now
	// permissions:
	//   - { action: shell, resource: "git push *", effect: deny }
	// ---
	// You review code.
}

func ExampleParseError() {
	_, err := frontmatter.Parse([]byte("---\nmode: all\nmode: primary\n---\n"))
	fmt.Println(err)
	// Output: 3:1: the key "mode" is there twice; keep one of them
}
