package shell

import (
	"math/bits"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Trait is a set of constructs. A model names those for which it cannot vouch
// that its program's parser agrees with this one.
type Trait uint32

// The traits. traitNames describes each.
const (
	TimedGroup Trait = 1 << iota
	OddHeredoc
	NearDelimiter
	BusyHeredoc
	OddRedirect
	OddContinuation
	OddExpansion
	OddArithmetic
	OddTest
	OddCompound
	OddWord
	ExtendedGlob
	StoredCode
	Evaluation
)

var traitNames = [...]string{
	"time or coproc before a compound command",
	"an unusual here-document",
	"a here-document with a line that starts like its delimiter",
	"a here-document with substitutions or with more on its first line",
	"an unusual redirect",
	"a backslash that joins two words or ends the line",
	"an unusual ${…} expansion",
	"unusual arithmetic",
	"an unusual [[ … ]] test",
	"an unusual form of a compound command",
	"a word with unusual punctuation",
	"an extended glob",
	"quoted shell code in a variable",
	"a construct that evaluates variables",
}

// String describes the first trait of the set.
func (t Trait) String() string {
	if i := bits.TrailingZeros32(uint32(t)); i < len(traitNames) {
		return traitNames[i]
	}
	return "nothing unusual"
}

func when(condition bool, t Trait) Trait {
	if condition {
		return t
	}
	return 0
}

// textTraits finds the traits that leave no mark in the tree.
func textTraits(src string) Trait {
	for i := 0; i < len(src); i++ {
		if src[i] != '\\' {
			continue
		}
		if i++; i == len(src) || src[i] == '\n' && (i < 2 || src[i-2] != ' ' && src[i-2] != '\t') {
			return OddContinuation
		}
	}
	return 0
}

func (w *walker) nodeTraits(node syntax.Node) Trait {
	switch n := node.(type) {
	case *syntax.TimeClause, *syntax.CoprocClause:
		return TimedGroup
	case *syntax.ExtGlob:
		return ExtendedGlob
	case *syntax.LetClause:
		return OddArithmetic
	case *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.CStyleLoop:
		return Evaluation | when(strings.ContainsAny(w.text(n), "'\"\\#[`"), OddArithmetic)
	case *syntax.TestClause:
		return Evaluation | storedCode(n)
	case *syntax.ParamExp:
		return when(n.Excl || n.Index != nil || n.Slice != nil, Evaluation)
	case *syntax.Assign:
		return storedCode(n) | when(n.Index != nil || n.Array != nil, Evaluation)
	case *syntax.WordIter:
		return storedCode(n)
	}
	return 0
}

// storedCode looks for text that would be an expansion if it were read again.
func storedCode(node syntax.Node) (t Trait) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Lit:
			t |= when(strings.ContainsAny(n.Value, "$`\\"), StoredCode)
		case *syntax.SglQuoted:
			t |= when(strings.ContainsAny(n.Value, "$`\\"), StoredCode)
		}
		return t == 0
	})
	return t
}
