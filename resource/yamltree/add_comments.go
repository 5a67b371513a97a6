package yamltree

import "slices"

// AddComments ends the line of each value below n with the comment that is returned for it, if any.
// A comment that the line has moves above it, and a flow collection around the value becomes a block.
func (n *Node) AddComments(commentFor func(path []PathStep, n *Node) string) {
	var parents []*Node
	keys := map[*Node]*Node{} // by value, of the mappings in which a comment has moved
	n.Walk(func(path []PathStep, value *Node) bool {
		if parents = append(parents[:len(path)], value); len(path) == 0 {
			return true
		}
		comment := commentFor(path, value)
		if comment == "" {
			return true
		}
		if old := value.Comment(); old != "" {
			start := value
			if parent := parents[len(path)-1]; parent.kind == Mapping {
				if keys[value] == nil {
					for pair := range slices.Chunk(parent.children(), 2) {
						keys[pair[1]] = pair[0]
					}
				}
				start = keys[value]
			}
			start.decorate(func(d *decor) { d.head += old + "\n" })
		}
		value.SetComment(comment)
		for _, parent := range parents[:len(path)] {
			parent.style = plain
			parent.mark(inPlace, false)
		}
		return true
	})
}
