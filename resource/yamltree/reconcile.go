package yamltree

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Reconcile takes a tree that was made from the data of before, and restores what
// data does not carry: comments, key order, style and the spelling of each value that
// is the same. Comments that were added are kept. It takes ownership of after, and
// returns before itself if nothing is new.
func Reconcile(before, after *Node) *Node { return reconciler{}.run(before, after) }

// ReconcileReencoded is [Reconcile] for a tree that another program has decoded and
// encoded. It also undoes what YAML libraries do to values on that trip, such as making
// a date-time of a date or rounding a large integer.
func ReconcileReencoded(before, after *Node) *Node {
	return reconciler{reencoded: true}.run(before, after)
}

func (r reconciler) run(before, after *Node) *Node {
	r.gained = map[string]int{}
	r.countComments(after, 1)
	if len(r.gained) > 0 {
		r.countComments(before, -1)
	}
	r.reconcile(before, after)
	if !r.tookComment && Equal(before, after) {
		return before
	}
	return after
}

type reconciler struct {
	reencoded bool
	// gained tells a new comment from one that an encoder has merely moved.
	gained      map[string]int
	tookComment bool
}

func (r *reconciler) countComments(n *Node, delta int) {
	if n.has(decorated) {
		for line := range strings.SplitSeq(n.decoration().head+n.decoration().comment, "\n") {
			if line != "" {
				r.gained[line] += delta
			}
		}
	}
	for _, child := range n.children() {
		r.countComments(child, delta)
	}
}

func (r *reconciler) choose(before, after string) string {
	for line := range strings.SplitSeq(after, "\n") {
		if r.gained[line] > 0 && before != after {
			r.tookComment = true
			return after
		}
	}
	return before
}

func (r *reconciler) reconcile(before, after *Node) {
	if before == after {
		return
	}
	after.line, after.start = before.line, before.start
	after.mark(afterBlank, before.has(afterBlank))
	after.mark(inPlace, false)
	if before.has(decorated) || after.has(decorated) {
		old := before.decoration()
		after.decorate(func(d *decor) {
			d.head, d.comment, d.gap = r.choose(old.head, d.head), r.choose(old.comment, d.comment), old.gap
			d.foot = cmp.Or(old.foot, d.foot)
		})
	}
	if before = before.resolved(); before.kind != after.kind {
		return
	}
	after.indent = before.indent
	switch before.kind {
	case Scalar:
		r.reconcileScalar(before, after)
	case Sequence:
		after.style = before.style
		for j, i := range matchItems(before.children(), after.children()) {
			if i >= 0 {
				r.reconcile(before.children()[i], after.children()[j])
			} else {
				after.children()[j].mark(inPlace, false)
				after.children()[j].start = -1 // which is no item's of the source
			}
		}
	default:
		after.style = before.style
		r.reconcileMapping(before, after)
	}
}

func (r *reconciler) reconcileMapping(before, after *Node) {
	old := before.ownPairs()
	if !after.hasMerge() {
		old = before.pairs()
	}
	m := matchKeys(old, after.children())
	if r.reencoded {
		m.restoreKeys(old, after.children())
	}
	order := make([]int, len(m))
	for j, i := range m {
		order[j] = j
		if i >= 0 {
			r.reconcile(old[2*i], after.children()[2*j])
			after.children()[2*j].style = old[2*i].resolved().style
			r.reconcile(old[2*i+1], after.children()[2*j+1])
		} else {
			m[j] = math.MaxInt
		}
	}
	if slices.IsSorted(m) {
		return
	}
	slices.SortStableFunc(order, func(a, b int) int { return m[a] - m[b] })
	sorted := make([]*Node, 0, len(after.children()))
	for _, j := range order {
		sorted = append(sorted, after.children()[2*j], after.children()[2*j+1])
	}
	after.setChildren(sorted)
}

func (r *reconciler) reconcileScalar(before, after *Node) {
	if before.Type() == StringType && after.hasBooleanWord() {
		after.style = doubleQuoted // a writer of YAML 1.2 sees no need for the quotes
	}
	switch {
	case sameValue(before, after), r.reencoded && survivedAs(before, after):
		after.storeText(before.text())
		after.style = before.style
		if tag := before.decoration().tag; tag != after.decoration().tag {
			after.decorate(func(d *decor) { d.tag = tag })
		}
	case after.Type() == StringType && before.Type() == StringType && (before.style != plain || !ambiguous(after.text())):
		after.style = before.style
	}
}
