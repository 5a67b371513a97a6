package yamltree

import "hash/maphash"

// Equal reports whether two trees hold the same data, spelt the same way: 1.0
// differs from 1. Comments, quoting, anchors and the order of keys do not count.
func Equal(a, b *Node) bool {
	a, b = a.resolved(), b.resolved()
	switch {
	case a == b:
		return true
	case a.Kind() != b.Kind():
		return false
	case a.kind == Scalar:
		return equalScalars(a, b)
	case a.sharesChildren(b):
		return true
	case a.kind == Mapping:
		return equalPairs(a.pairs(), b.pairs())
	case len(a.children()) != len(b.children()):
		return false
	}
	for i, item := range a.children() {
		if !Equal(item, b.children()[i]) {
			return false
		}
	}
	return true
}

func equalScalars(a, b *Node) bool {
	if a.text() != b.text() {
		return a.IsNull() && b.IsNull()
	}
	if a.isBare() == b.isBare() && !a.has(decorated) && !b.has(decorated) {
		return true
	}
	// Quoting a date is a change, since some readers would not take it for a string.
	return a.Type() == b.Type() && (a.isBare() == b.isBare() || a.Type() != StringType || !ambiguous(a.text()))
}

func (n *Node) isBare() bool { return n.style == plain && (n.decoration().tag == "") }

func equalPairs(a, b []*Node) bool {
	if len(a) != len(b) {
		return false
	}
	for len(a) > 0 && a[0].text() == b[0].text() {
		if !Equal(a[1], b[1]) {
			return false
		}
		a, b = a[2:], b[2:]
	}
	for j, i := range matchKeys(a, b) {
		if i < 0 || !Equal(a[2*i+1], b[2*j+1]) {
			return false
		}
	}
	return true
}

// fingerprint is the same for Equal trees.
func fingerprint(seed maphash.Seed, n *Node) uint64 {
	const prime = 1099511628211
	n = n.resolved()
	sum := uint64(n.kind)
	switch n.kind {
	case Mapping:
		pairs := n.pairs()
		for i := 0; i < len(pairs); i += 2 {
			sum += maphash.Comparable(seed, [2]uint64{maphash.String(seed, pairs[i].text()), fingerprint(seed, pairs[i+1])})
		}
	case Sequence:
		for _, item := range n.children() {
			sum = sum*prime + fingerprint(seed, item)
		}
	default:
		sum = maphash.String(seed, n.Text())
	}
	return sum
}
