package permission_test

import (
	"fmt"

	"github.com/permshift/permshift/permission"
)

func ExampleRules_Decide() {
	rules := permission.Rules{
		{Action: "shell", Resource: "*", Effect: permission.Ask},
		{Action: "shell", Resource: "git push *", Effect: permission.Deny},
	}
	fmt.Println(rules.Decide("shell", "git push"))
	// Output: deny 1
}

func ExampleCompare() {
	git := permission.Rule{Action: "shell", Resource: "git *", Effect: permission.Allow}
	force := permission.Rule{Action: "shell", Resource: "* --force", Effect: permission.Deny}
	differences, err := permission.Compare(permission.Rules{git, force}, permission.Rules{force, git})
	if err != nil {
		fmt.Println(err)
	}
	for _, d := range differences {
		fmt.Printf("%s %q: %s -> %s\n", d.Action, d.Resource, d.Before, d.After)
	}
	// Output: shell "git --force": deny -> allow
}
