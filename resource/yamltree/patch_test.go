package yamltree

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// editSimply makes an edit of the kinds that may be patched, or one that must not be taken for them.
func editSimply(r *rand.Rand, root *Node) {
	var nodes []*Node
	root.Walk(func(_ []PathStep, n *Node) bool { nodes = append(nodes, n); return true })
	n, text := pick(r, nodes...), pick(r, append(awkwardTexts, "v", "0644", "bad\xff")...)
	switch choice := r.IntN(20); {
	case choice == 0:
		n.SetComment("new")
	case choice == 1:
		pick(r, (*Node).ResetStyle, (*Node).IndentLists, (*Node).QuoteBooleanWords)(n)
	case choice == 2 && n.kind == Sequence:
		n.Append(String(text))
	case n.kind == Scalar:
		pick(r, n.SetText, n.SetText, n.SetPlain)(text)
	case n.kind == Mapping && choice < 10:
		n.SetString(pick(r, awkwardTexts...), text)
	case n.kind == Mapping:
		if added, err := n.EnsureMap(pick(r, "new", "k1"), text); err == nil {
			added.Set(pick(r, awkwardTexts...), randomValue(r, 1))
		}
	}
}

// checkPatch demands of a patch the very text that a checked splice gives.
func checkPatch(doc *Document) (patched bool, err error) {
	room := scratchPool.Get().(*scratch)
	defer scratchPool.Put(room)
	if !doc.canPatch() {
		return false, nil
	}
	got := string(doc.patch(nil))
	want, err := doc.spliceAndCheck(room, doc.Root)
	if err == nil && got != want {
		err = fmt.Errorf("the source %q was patched to %q, but is spliced to %q", doc.text, got, want)
	}
	return true, err
}

// mergingBlocks has block mappings that are anchored, merged and aliased, with keys that override each other.
func mergingBlocks(r *rand.Rand) string {
	var text strings.Builder
	for i := range 2 + r.IntN(3) {
		fmt.Fprintf(&text, "m%d: &m%[1]d\n", i)
		for range 1 + r.IntN(4) {
			entries := []string{"word: v", "word: w # c", "k1: 1", "new:\n    on: v", "5: [a: b]", "k1: |\n    text"}
			if i > 0 {
				earlier := fmt.Sprint("*m", r.IntN(i))
				entries = append(entries, "<<: "+earlier, "<<: [*m0, "+earlier+"]", "new: "+earlier, "<<:\n    word: x", "k1:\n  - "+earlier)
			}
			text.WriteString("  " + pick(r, entries...) + "\n")
		}
	}
	return text.String()
}

func TestPatchesAreSplices(t *testing.T) {
	t.Run("any", func(t *testing.T) { checkPatches(t, randomDocument) })
	t.Run("layered", func(t *testing.T) { checkPatches(t, mergingBlocks) })
}

func checkPatches(t *testing.T, document func(*rand.Rand) string) {
	const rounds = 10000
	count := 0
	for seed := range uint64(rounds) {
		r := rand.New(rand.NewPCG(seed, 4))
		doc := parseOne(t, document(r))
		for range 1 + r.IntN(3) {
			editSimply(r, doc.Root)
		}
		patched, err := checkPatch(doc)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if patched {
			count++
		}
	}
	if count < rounds/10 {
		t.Errorf("only %d of %d edits were patched, which shows too little", count, rounds)
	}
}

func TestAFinalLineBreakIsNotAddedToABlockScalar(t *testing.T) {
	doc := parseOne(t, "a: old\nb: |\n  x")
	doc.Root.SetString("a", "new")
	text, err := Part{doc, doc.Root}.Text(true)
	if want := "a: new\nb: |-\n  x\n"; err != nil || text != want {
		t.Errorf("got %q, %v; want %q", text, err, want)
	}
}
