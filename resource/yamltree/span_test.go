package yamltree

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"unsafe"
)

// dump shows all that a tree holds.
func dump(n *Node) string {
	if n == nil {
		return "nil"
	}
	d := *n.decoration()
	d.target = nil
	text := fmt.Sprintf("(%v %v %v %v %v %v %v %v %q %+v", n.kind, n.style, n.indent, n.flags&^(unread|decorated), n.line, n.indicator, n.start, n.end, n.text(), d)
	for _, child := range n.children() {
		text += dump(child)
	}
	return text + ")"
}

// checkSpans demands the same trees and the same errors, whichever collections are kept as text.
func checkSpans(text string) (spans int, err error) {
	read := func(rule spanRule) string {
		docs, err := new(Budget).parse(text, rule)
		all := fmt.Sprint(err)
		for _, doc := range docs {
			doc.Root.WalkWritten(func(_ []PathStep, n *Node) bool {
				if n.unopened() != nil {
					spans++
				}
				return n.unopened() == nil
			})
			all += fmt.Sprint(dump(doc.Root), doc.foot, doc.repeat, doc.collectionKeyLine)
		}
		return all
	}
	want := read(spanRule{})
	for _, depth := range []int{2, 3} {
		if got := read(spanRule{depth: depth}); got != want {
			return spans, fmt.Errorf("%q with spans at depth %d is\n%s\nand without\n%s", text, depth, got, want)
		}
	}
	return spans, nil
}

func TestSpansReadAsTreesDo(t *testing.T) {
	total := 0
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 5))
		for _, text := range []string{randomDocument(r), "a:\n  " + strings.ReplaceAll(tokenSoup(r), "\n", "\n  ")} {
			spans, err := checkSpans(text)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			total += spans
		}
	}
	if total < 100 {
		t.Errorf("only %d spans were made, which shows too little", total)
	}
}

func crd(last string) string {
	text := "metadata:\n  name: a\nspec:\n  versions:\n  - schema:\n      openAPIV3Schema:\n"
	for i := range 100 {
		text += fmt.Sprintf("        field%d:\n          description: |-\n            Some words.\n", i)
	}
	return text + "        " + last + "\n"
}

func lazySchema(t *testing.T, text string) (*Document, *Node) {
	t.Helper()
	docs, err := new(Budget).ParseLazily(text)
	if err != nil {
		t.Fatal(err)
	}
	return docs[0], docs[0].Root.Get("spec", "versions").Item(0).Get("schema", "openAPIV3Schema")
}

func TestASchemaStaysTextUntilItIsUsed(t *testing.T) {
	doc, schema := lazySchema(t, crd("last: old # note"))
	copied := doc.Root.Clone()
	doc.Root.Get("metadata").SetString("name", "b")
	if text, err := doc.Render(doc.Root); err != nil || text != strings.Replace(doc.Text(), "name: a", "name: b", 1) {
		t.Fatalf("Render = %q, %v", text, err)
	}
	if !schema.MayContain("# note") || schema.MayContain("absent") || schema.unopened() == nil {
		t.Error("the schema was parsed, or its text was not searched")
	}

	var readers sync.WaitGroup
	var seen [4]*Node
	for i := range seen {
		readers.Go(func() { seen[i] = schema.Get("last") })
	}
	readers.Wait()
	if seen[0] != seen[1] || seen[0] != seen[2] || seen[0] != seen[3] {
		t.Error("readers got different nodes")
	}
	seen[0].SetText("new")
	if text, _ := doc.Render(doc.Root); !strings.HasSuffix(text, "last: new # note\n") {
		t.Errorf("the edit inside the schema is lost: %q", text)
	}
	if text, _ := doc.Render(copied); text != doc.Text() {
		t.Errorf("the edits reached a clone: %q", text)
	}
}

func TestAFaultInASchemaIsFoundAtOnce(t *testing.T) {
	_, err := new(Budget).ParseLazily(crd("last: [open"))
	if err == nil || err.Error() != `line 307: '[' is never closed` {
		t.Errorf("got %v", err)
	}
	if doc, _ := lazySchema(t, crd("field7: again")); doc.Repeat() == nil {
		t.Error("the repeated key went unnoticed")
	}
}

func TestANodeTakes32Bytes(t *testing.T) {
	if size := unsafe.Sizeof(Node{}); size > 32 {
		t.Errorf("it takes %d", size)
	}
}
