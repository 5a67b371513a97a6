package yamltree

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// collectionsOf lists those of a tree as the parser does the large ones.
func collectionsOf(n *Node) (all []*Node) {
	for _, child := range n.children() {
		all = append(all, collectionsOf(child)...)
	}
	if len(n.children()) > 0 {
		all = append(all, n)
	}
	return all
}

// checkReuse demands the same text of a splice that reuses collections of any size as of one that parses all.
func checkReuse(doc *Document, asRead []*Node) error {
	room := scratchPool.Get().(*scratch)
	defer scratchPool.Put(room)
	doc.large = nil
	want, wantErr := doc.spliceAndCheck(room, doc.Root)
	doc.large = asRead
	if got, err := doc.spliceAndCheck(room, doc.Root); got != want || (err == nil) != (wantErr == nil) {
		return fmt.Errorf("the source %q is spliced to %q, but with reuse to %q", doc.text, want, got)
	}
	return nil
}

func TestReuseChangesNoSplice(t *testing.T) {
	const rounds = 5000
	reused := 0
	for seed := range uint64(rounds) {
		r := rand.New(rand.NewPCG(seed, 6))
		doc := parseOne(t, randomDocument(r))
		asRead := collectionsOf(doc.Root)
		editAtRandom(r, doc.Root)
		if seed%2 == 1 {
			editSimply(r, doc.Root)
		}
		if err := checkReuse(doc, asRead); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if len(doc.reusable().byStart) > 0 {
			reused++
		}
	}
	if reused < rounds/10 {
		t.Errorf("only %d of %d documents had something to reuse, which shows too little", reused, rounds)
	}
}

func TestReuseSeesWhatSurroundsACollection(t *testing.T) {
	block := "a:\n  " + strings.Repeat("b", prefixSize) + ": 1\n  c: |+\n    text\n"
	for name, edited := range map[string]string{
		"a blank line that the scalar keeps": block + "\nz: 1\n",
		"more lines of the scalar":           block + "    more\nz: 1\n",
		"a further key":                      block + "  d: 1\nz: 1\n",
		"another column":                     strings.Replace(block, "\n  b", "\n b", 1) + "z: 1\n",
	} {
		doc := parseOne(t, block+"z: 1\n")
		doc.large = collectionsOf(doc.Root)
		p := parser{reusable: doc.reusable().inEdited()}
		if room := new(scratch); !room.holds(p, doc.text, doc.Root) || room.holds(p, edited, doc.Root) {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

func TestALargeListIsNotBuiltAgainForAnEditBesideIt(t *testing.T) {
	const items = 100_000
	for _, list := range []string{" [" + strings.Repeat("0,", items) + "0]\n", "\n" + strings.Repeat("- 0\n", items)} {
		doc := parseOne(t, "metadata: {name: a}\ncells:"+list)
		doc.Root.Get("metadata").SetString("namespace", "b")
		text, err := doc.Render(doc.Root)
		if want := "metadata: {name: a, namespace: b}\ncells:" + list; err != nil || text != want {
			t.Fatalf("got %.60q, %v", text, err)
		}
		read := new(scratch).parse(parser{reusable: doc.reusable().inEdited()}, text, 1)
		if !read.Get("cells").sharesChildren(doc.Root.Get("cells")) {
			t.Errorf("the list %.10q was built again", list)
		}
	}
}
