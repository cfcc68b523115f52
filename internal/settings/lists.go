package settings

import (
	"slices"

	"github.com/permshift/permshift/internal/tree"
)

var legacySkills = fields{"paths": listOf(text), "urls": listOf(text)}.and(unused)

func (c *converter) skills(root *tree.Node) *tree.Node {
	old := root.Entry("skills")
	if old == nil || old.Value.Is(tree.Array) || !c.fits(old, "skills", legacySkills) {
		return root
	}
	n := old.Value
	return root.Set("skills", tree.NewArray(slices.Concat(n.Get("paths").Elements(), n.Get("urls").Elements())...))
}

func pluginPair(e *tree.Entry, path string) []flaw {
	pair := e.Value.Entries
	if len(pair) != 2 {
		return []flaw{{codeInvalid, e, path + " is not a package and its options"}}
	}
	return append(text(pair[0], path+"[0]"), anyMap(pair[1], path+"[1]")...)
}

var (
	legacyPlugins = listOf(byKind(tree.Array, pluginPair, byKind(tree.String, anything, kind(tree.String))))
	nativePlugins = listOf(byKind(tree.Object, fields{"package": text, "options": anyMap}.and(anything, "package"), text))
)

func (c *converter) plugins(root *tree.Node) *tree.Node {
	old, native := root.Entry("plugin"), root.Entry("plugins")
	if old == nil || !c.fits(old, "plugin", legacyPlugins) || !c.hasRoom("plugin", native, "plugins", nativePlugins) {
		return root
	}
	plugins := rebuild(old.Value, func(e *tree.Entry) []*tree.Entry {
		if pair := e.Value.Elements(); pair != nil {
			e = tree.Element(tree.NewObject(rename(pair[0], "package"), rename(pair[1], "options")), e)
		}
		return list(e)
	})
	if native == nil {
		return replace(root, old, tree.Member("plugins", plugins, old))
	}
	return replace(root, old).Set("plugins", native.Value.With(slices.Concat(plugins.Entries, native.Value.Entries)))
}

var reference = byKind(tree.Object, func(e *tree.Entry, path string) []flaw {
	f, source := fields{"description": text, "hidden": flag, "path": text}, "path"
	if e.Value.Entry("repository") != nil {
		f["repository"], f["branch"], source = text, text, "repository"
	}
	return f.and(anything, source)(e, path)
}, text)

func (c *converter) references(root *tree.Node) *tree.Node {
	return c.moveMap(root, "reference", "references", func(e *tree.Entry, path string) *tree.Entry {
		if !c.fits(e, path, reference) {
			return nil
		}
		return e
	})
}
