package shell

import "testing"

func TestUnquote(t *testing.T) {
	for word, want := range map[string]Value{
		`a`:            {Text: "a"},
		`a\ "b c"'$d'`: {Text: "a b c$d"},
		`"\a\$"`:       {Text: `\a$`},
		`"$a"`:         {Text: "$a", Expands: true},
		`a$`:           {Text: "a$"},
		`<(a)`:         {Text: "<(a)", Expands: true},
		`{a}`:          {Text: "{a}"},
		`{1..3}`:       {Text: "{1..3}", Expands: true},
		`"{a,b}"`:      {Text: "{a,b}"},
		`../a*`:        {Text: "../a*"},
		`a/.?`:         {Text: "a/.?", HiddenGlob: true},
		`$'a'`:         {Text: "a", Coded: true},
	} {
		if got := Unquote(word); got != want {
			t.Errorf("Unquote(%q) = %+v, want %+v", word, got, want)
		}
	}
}
