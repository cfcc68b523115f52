package matter

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// nest returns the outline's nodes. pieces is how many it names.
func nest(outline []byte, pieces int) (*yaml.Node, error) {
	if root := nestUsual(string(outline), pieces); root != nil {
		return root, nil
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(outline, &doc); err != nil {
		return nil, err
	}
	return doc.Content[0], nil
}

// nestUsual gives yaml.v3's answer, far sooner, for an outline of
// nothing but maps with scalar keys and lists. For any other it returns nil.
func nestUsual(outline string, pieces int) *yaml.Node {
	n := nester{rest: outline, nodes: make([]yaml.Node, 0, pieces)}
	if root := n.value(0, false); n.rest == "" {
		return root
	}
	return nil
}

type nester struct {
	rest  string
	nodes []yaml.Node
}

func (n *nester) take(token string) (ok bool) {
	n.rest, ok = strings.CutPrefix(n.rest, token)
	return ok
}

// piece reads a piece's index between two marks.
func (n *nester) piece(before, after string) (id string) {
	if n.take(before) {
		id, n.rest, _ = strings.Cut(n.rest, after)
	}
	return id
}

func (n *nester) add(node yaml.Node) *yaml.Node {
	n.nodes = append(n.nodes, node)
	return &n.nodes[len(n.nodes)-1]
}

func (n *nester) scalar() *yaml.Node {
	if id := n.piece(" '", "'"); id != "" {
		return n.add(yaml.Node{Kind: yaml.ScalarNode, Value: id})
	}
	return nil
}

// line starts a line of a block collection at depth, if that is what comes next.
func (n *nester) line(depth int) bool {
	// Each token starts with a space of its own.
	rest, ok := strings.CutPrefix(n.rest, "\n")
	if ok = ok && len(rest)-len(strings.TrimLeft(rest, " ")) == depth+1; ok {
		n.rest = rest[depth:]
	}
	return ok
}

// value reads a value that stands inside depth block collections.
func (n *nester) value(depth int, inFlow bool) *yaml.Node {
	id := n.piece(" &", " ")
	if id == "" {
		return n.scalar()
	}
	node, closer := yaml.Node{Kind: yaml.MappingNode, Anchor: id}, ""
	switch {
	case n.take("{"):
		closer = "}"
	case n.take("["):
		node.Kind, closer = yaml.SequenceNode, "]"
	case inFlow || !n.line(depth+1):
		return nil
	case strings.HasPrefix(n.rest, " -"):
		node.Kind = yaml.SequenceNode
	}
	inFlow = closer != ""
	if inFlow && n.take(closer) {
		return n.add(node)
	}
	node.Content = make([]*yaml.Node, 0, 6) // the keys and values of a rule
	for more := true; more; more = inFlow && n.take(",") || !inFlow && n.line(depth+1) {
		if node.Kind == yaml.MappingNode {
			key := n.scalar()
			if key == nil || !n.take(" :") {
				return nil
			}
			node.Content = append(node.Content, key)
		} else if !inFlow && !n.take(" -") {
			return nil
		}
		value := n.value(depth+1, inFlow)
		if value == nil {
			return nil
		}
		node.Content = append(node.Content, value)
	}
	if !n.take(closer) {
		return nil
	}
	return n.add(node)
}
