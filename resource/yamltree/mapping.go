package yamltree

// ownIndex returns the position among the children of the first key with this
// text, or -1. It does not look into merged mappings.
func (n *Node) ownIndex(key string) int {
	for i := 0; i < len(n.children); i += 2 {
		if n.children[i].text == key && !n.isMerge(i) {
			return i
		}
	}
	return -1
}

// isMerge reports whether the key at position i is a "<<" that names mappings.
func (n *Node) isMerge(i int) bool {
	key := n.children[i]
	if key.text != "<<" || key.style != plain {
		return false
	}
	for _, source := range mergeSources(n.children[i+1]) {
		if source.resolved().kind != Mapping {
			return false
		}
	}
	return true
}

func mergeSources(value *Node) []*Node {
	if list := value.resolved(); list.kind == Sequence {
		return list.children
	}
	return []*Node{value}
}

func (n *Node) hasMerge() bool {
	for i := 0; i < len(n.children); i += 2 {
		if n.isMerge(i) {
			return true
		}
	}
	return false
}

// lookup returns the value for a key, which may be an alias or belong to a merged mapping.
func (n *Node) lookup(key string) *Node {
	if i := n.ownIndex(key); i >= 0 {
		return n.children[i+1]
	}
	for i := 0; i < len(n.children); i += 2 {
		if !n.isMerge(i) {
			continue
		}
		for _, source := range mergeSources(n.children[i+1]) {
			if value := source.resolved().lookup(key); value != nil {
				return value
			}
		}
	}
	return nil
}

// pairs returns keys and values in turn, with each "<<" replaced by what it brings.
func (n *Node) pairs() []*Node {
	if !n.hasMerge() {
		return n.children
	}
	taken := make(map[string]bool, len(n.children))
	for i := 0; i < len(n.children); i += 2 {
		if !n.isMerge(i) {
			taken[n.children[i].text] = true
		}
	}
	var pairs []*Node
	for i := 0; i < len(n.children); i += 2 {
		if !n.isMerge(i) {
			pairs = append(pairs, n.children[i], n.children[i+1])
			continue
		}
		for _, source := range mergeSources(n.children[i+1]) {
			merged := source.resolved().pairs()
			for j := 0; j < len(merged); j += 2 {
				if key := merged[j].text; !taken[key] {
					taken[key] = true
					pairs = append(pairs, merged[j], merged[j+1])
				}
			}
		}
	}
	return pairs
}
