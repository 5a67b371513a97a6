package yamltree

import "hash/maphash"

// pairing matches the items of a list with those of its edited form, surest evidence first.
type pairing struct {
	before, after []*Node
	m             matching
	used          []bool // of before
	// left is how many more matches there can be.
	left int
}

func newPairing(before, after []*Node) *pairing {
	return &pairing{before, after, newMatching(len(after)), make([]bool, len(before)), min(len(before), len(after))}
}

func (p *pairing) pair(i, j int) {
	p.m[j], p.used[i] = i, true
	p.left--
}

// matchItems matches list items by their data, their "name" field, their likeness and their position.
func matchItems(before, after []*Node) matching { return newPairing(before, after).byData() }

// matchEditedItems is [matchItems] for items that may still know where in the source they were read.
func matchEditedItems(source, edited []*Node) matching {
	p := newPairing(source, edited)
	var byStart map[int32]int
	for j, item := range edited {
		i := j
		if j >= len(source) || source[j].start != item.start {
			if byStart == nil {
				byStart = make(map[int32]int, len(source))
				for i, old := range source {
					byStart[old.start] = i
				}
			}
			i = byStart[item.start]
		}
		if i < len(source) && !p.used[i] && source[i].start == item.start && source[i].line == item.line {
			p.pair(i, j)
		}
	}
	return p.byData()
}

func (p *pairing) byData() matching {
	if p.left > 0 && len(p.before) == len(p.after) {
		for j, item := range p.after {
			if p.m[j] < 0 && !p.used[j] && (len(p.after) == 1 || Equal(p.before[j], item)) {
				p.pair(j, j)
			}
		}
	}
	if p.left == 0 {
		return p.m
	}
	seed := maphash.MakeSeed()
	p.by(func(n *Node) uint64 { return fingerprint(seed, n) })
	p.by(func(n *Node) uint64 {
		if name := n.resolved().Get("name"); name != nil {
			return fingerprint(seed, name)
		}
		return 0
	})
	if p.left == 0 {
		return p.m
	}
	likenesses := p.likenesses(seed)
	p.byLikeness(likenesses, 0.5)
	p.byPosition()
	p.byLikeness(likenesses, 0)
	p.byPosition()
	return p.m
}

// by pairs the items still free that have the same identity, unless that is 0.
func (p *pairing) by(identity func(*Node) uint64) {
	if p.left == 0 {
		return
	}
	olds, news := map[uint64][]int{}, map[uint64][]int{}
	for i, item := range p.before {
		if !p.used[i] {
			id := identity(item)
			olds[id] = append(olds[id], i)
		}
	}
	for j, item := range p.after {
		if p.m[j] < 0 {
			id := identity(item)
			news[id] = append(news[id], j)
		}
	}
	delete(olds, 0)
	for id, before := range olds {
		after := news[id]
		for k := range min(len(before), len(after)) {
			// Of namesakes, such as two mounts of one volume, only likeness can tell which is which.
			if len(before)+len(after) == 2 || Equal(p.before[before[k]], p.after[after[k]]) {
				p.pair(before[k], after[k])
			}
		}
	}
}

// byPosition pairs a run of free items with the run that stood in its place, if that was
// as long. Otherwise their positions say nothing, and no comment is better than another's.
func (p *pairing) byPosition() {
	for j := 0; j < len(p.m) && p.left > 0; j++ {
		first, i := j, 0
		if j > 0 {
			i = p.m[j-1] + 1
		}
		for j < len(p.m) && p.m[j] < 0 {
			j++
		}
		end := i
		for j > first && end < len(p.before) && !p.used[end] && end-i <= j-first {
			end++
		}
		if end-i != j-first {
			continue
		}
		for k := range j - first {
			p.pair(i+k, first+k)
		}
	}
}
