package yamltree

// Repeat is a key that its mapping has had before. Look-ups and edits reach only the first.
type Repeat struct {
	Key             string
	Line, FirstLine int
}

// Repeat returns the repeated key that stands first in the source, or nil.
func (d *Document) Repeat() *Repeat { return d.repeat }

// noteRepeat looks through a mapping's keys and values.
func (p *parser) noteRepeat(pairs []*Node) {
	const few = 2 * 32 // for which comparing each with each is quicker than a map
	var seen map[string]*Node
	if len(pairs) > few {
		seen = map[string]*Node{}
	}
	for i := 0; i < len(pairs); i += 2 {
		key := pairs[i]
		var first *Node
		if seen != nil {
			first = seen[key.text]
			seen[key.text] = key
		}
		for j := 0; seen == nil && j < i; j += 2 {
			if pairs[j].text == key.text {
				first = pairs[j]
			}
		}
		if first == nil || key.text == "<<" {
			continue
		}
		if p.repeat == nil || key.Line() < p.repeat.Line {
			p.repeat = &Repeat{key.text, key.Line(), first.Line()}
		}
		return
	}
}
