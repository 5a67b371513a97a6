package yamltree

import "slices"

// settleLayers returns the keys and values that a mapping with a "<<" or a repeated key
// must spell out to hold n, and their matching with its old entries. Overridden entries
// stay as they are. What must override a "<<" goes last.
func (s *splicer) settleLayers(old, n *Node) (entries []*Node, m matching) {
	wanted := map[string][]*Node{}
	for pair := range slices.Chunk(n.pairs(), 2) {
		wanted[pair[0].text()] = pair
	}
	brought, keepMerges := s.broughtByMerges(old, wanted)
	lastOwn := map[string]int{}
	for i := 0; i < len(old.children()); i += 2 {
		if !old.isMerge(i) {
			lastOwn[old.children()[i].text()] = i
		}
	}
	keep := func(i int, entry []*Node) { entries, m = append(entries, entry...), append(m, i/2) }
	settled := map[string]bool{}
	add := func(key string) {
		if wanted[key] != nil && !settled[key] {
			entries, m, settled[key] = append(entries, wanted[key]...), append(m, -1), true
		}
	}
	for key, merged := range brought {
		if own, has := lastOwn[key]; has && own > merged.at {
			delete(brought, key)
		} else {
			settled[key] = Equal(merged.value, wanted[key][1])
		}
	}
	for i := 0; i < len(old.children()); i += 2 {
		entry, key := old.children()[i:i+2], old.children()[i].text()
		_, overridden := brought[key]
		switch {
		case old.isMerge(i) && keepMerges:
			keep(i, entry)
		case old.isMerge(i): // what it brought is spelt out in its place
			merge := newCollection(Mapping, entry)
			merge.mark(mayMerge, true)
			for key := range merge.Entries() {
				if _, has := lastOwn[key]; !has {
					add(key)
				}
			}
		case wanted[key] == nil:
		case overridden && !settled[key]: // it moves below the "<<"
			wanted[key] = []*Node{entry[0], withCommentOf(entry[1], wanted[key][1])}
		case overridden, i != lastOwn[key]:
			keep(i, entry)
		default:
			keep(i, wanted[key])
			settled[key] = true
		}
	}
	for pair := range slices.Chunk(n.pairs(), 2) {
		add(pair[0].text())
	}
	return entries, m
}

// mergedValue is what a "<<" brings for a key, and the position of that "<<".
type mergedValue struct {
	value *Node
	at    int
}

// broughtByMerges returns what the "<<" entries of a mapping bring once their anchors
// are edited. They cannot be kept if an anchor is gone, or they bring a key that is.
func (s *splicer) broughtByMerges(old *Node, wanted map[string][]*Node) (brought map[string]mergedValue, keep bool) {
	brought = map[string]mergedValue{}
	for i := 0; i < len(old.children()); i += 2 {
		if !old.isMerge(i) {
			continue
		}
		for _, source := range slices.Backward(mergeSources(old.children()[i+1])) {
			if source.kind == alias && source.decoration().target.start < old.start {
				source = s.anchored[source.decoration().target]
			}
			if source.resolved().Kind() != Mapping {
				return nil, false
			}
			for key, value := range source.resolved().Entries() {
				if wanted[key] == nil {
					return nil, false
				}
				brought[key] = mergedValue{value, i}
			}
		}
	}
	return brought, true
}

// withCommentOf returns n, or if it has no comment a copy with that of another node.
func withCommentOf(other, n *Node) *Node {
	if n.Comment() != "" || other.Comment() == "" {
		return n
	}
	commented := *n
	commented.decorate(func(d *decor) { d.comment, d.gap = other.decoration().comment, other.decoration().gap })
	return &commented
}
