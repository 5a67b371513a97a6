package yamltree

import (
	"iter"
	"slices"
)

// Repeat is a key that its mapping has had before. Only the last counts.
type Repeat struct {
	Key             string
	Line, FirstLine int
}

// Repeat returns the repeated key that stands first in the source, or nil.
func (d *Document) Repeat() *Repeat { return d.repeat }

// Repeats returns each key of a mapping that it has had before, in order.
func (n *Node) Repeats() []Repeat {
	if n.Kind() != Mapping || !n.has(repeats) {
		return nil
	}
	return slices.Collect(repeatsIn(n.children()))
}

func (p *parser) noteRepeats(n *Node) {
	for first := range repeatsIn(n.children()) {
		n.mark(repeats, true)
		if p.repeat == nil || first.Line < p.repeat.Line {
			p.repeat = new(first)
		}
		break
	}
}

// repeatsIn looks through a mapping's keys and values.
func repeatsIn(pairs []*Node) iter.Seq[Repeat] {
	return func(yield func(Repeat) bool) {
		const few = 2 * 32 // for which comparing each with each is quicker than a map
		var seen map[string]*Node
		if len(pairs) > few {
			seen = map[string]*Node{}
		}
		for i := 0; i < len(pairs); i += 2 {
			key := pairs[i]
			var first *Node
			if seen != nil {
				first = seen[key.text()]
				seen[key.text()] = key
			}
			for j := 0; seen == nil && j < i; j += 2 {
				if pairs[j].text() == key.text() {
					first = pairs[j]
				}
			}
			isRepeat := first != nil && (key.text() != "<<" || pairs[i+1].resolved().kind == Scalar || key.style != plain)
			if isRepeat && !yield(Repeat{key.text(), key.Line(), first.Line()}) {
				return
			}
		}
	}
}
