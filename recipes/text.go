package recipes

import (
	"slices"

	"github.com/permshift/permshift/internal/model"
	"github.com/permshift/permshift/internal/setup"
	"github.com/permshift/permshift/internal/tree"
)

// text returns the recipe as a file of its own. JSON gets no comments, so that
// every tool accepts it under the name opencode.json.
func (r *Recipe) text() ([]byte, error) {
	blank := "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n"
	if a := r.draft.agent; a != nil {
		blank = "---\ndescription: " + a.description + "\nmode: " + model.AllModes + "\n---\n\n" + a.prompt
	}
	f := r.alone([]byte(blank)).Given
	sections := r.draft.sections
	return f.Rewrite(r.add(f, f.Root, sections, layout{places: slices.Repeat([]place{last}, len(sections))}))
}

// add returns root, a tree for the file f, with each section in its place.
func (r *Recipe) add(f *setup.File, root *tree.Node, sections []section, l layout) *tree.Node {
	for i, s := range sections {
		at := spot{l.places[i], l.carried}
		if at.place == asItIs {
			continue
		}
		root = r.within(f, root, s.agent, func(holder *tree.Node) *tree.Node {
			if r.version == model.V1 {
				return addV1(holder, s, at)
			}
			return addV2(holder, s, at, r.draft.policy)
		})
	}
	return root
}

func (r *Recipe) agentsKey() string {
	if r.version == model.V1 {
		return "agent"
	}
	return "agents"
}

// holder returns the object that holds an agent's rules, or for "" the top level's.
func (r *Recipe) holder(f *setup.File, root *tree.Node, agent string) *tree.Node {
	if agent == "" || f.IsAgent() {
		return root
	}
	return root.Get(r.agentsKey()).Get(agent)
}

// within returns root with an agent's holder changed, which is made if need be.
func (r *Recipe) within(f *setup.File, root *tree.Node, agent string, change func(*tree.Node) *tree.Node) *tree.Node {
	if agent == "" || f.IsAgent() {
		return change(object(root))
	}
	return root.Set(r.agentsKey(), object(root.Get(r.agentsKey())).Set(agent, change(object(r.holder(f, root, agent)))))
}

// define gives a JSON file an entry for the recipe's agent, with no rules yet.
func (r *Recipe) define(f *setup.File) *tree.Node {
	a, prompt := r.draft.agent, "system"
	if r.version == model.V1 {
		prompt = "prompt"
	}
	return r.within(f, f.Root, a.id, func(holder *tree.Node) *tree.Node {
		for _, field := range [][2]string{{"description", a.description}, {"mode", model.AllModes}, {prompt, a.prompt}} {
			if holder.Get(field[0]) == nil {
				holder = holder.Set(field[0], tree.NewString(field[1]))
			}
		}
		return holder
	})
}

func object(n *tree.Node) *tree.Node {
	if n.Is(tree.Object) {
		return n
	}
	return tree.NewObject()
}
