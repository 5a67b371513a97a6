package yamltree

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

var awkwardTexts = []string{
	"word", "two words", "", " lead", "trail ", "on", "5", "1.0", "null", "a: b", "a #b", "- x", "*x", "[x]", "a,b", "it's", `"q"`,
	`back\slash`, "é🚀", "one\ntwo", "one\ntwo\n", " one\n\ttwo\n\n", "\n", "tab\t", "\x1b[0m", "---", "2024-03-01", "12:30", "<<",
}

// author writes random documents in the many ways that people do. Every line
// that can have a comment has a unique one, by which it can be found again.
type author struct {
	*rand.Rand
	strings.Builder
	indent, serial int
	anchors        []string
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func (a *author) name(prefix string) string {
	a.serial++
	return fmt.Sprint(prefix, a.serial)
}

func (a *author) comment() string { return pick(a.Rand, " ", "    ") + a.name("# c") + "\n" }

func (a *author) collection(column, depth int, list, compact bool) {
	for i := range 1 + a.IntN(4) {
		pad := strings.Repeat(" ", column)
		if i > 0 || !compact {
			a.WriteString(pick(a.Rand, "", "", "", "\n", pad+a.name("# above")+"\n") + pad)
		}
		if list {
			a.WriteString("-")
		} else {
			fmt.Fprintf(a, pick(a.Rand, "%s:", "%s:", "'%s':", `"%s" :`), a.name("k"))
		}
		a.value(column, depth, list)
	}
}

func (a *author) value(column, depth int, inList bool) {
	pad := strings.Repeat(" ", column+a.indent)
	switch choice := a.IntN(14); {
	case choice < 3 && depth < 3 && inList:
		a.WriteString(" ")
		a.collection(column+2, depth+1, choice == 0, true)
	case choice < 4 && depth < 3:
		a.WriteString(a.comment())
		if choice == 0 {
			a.collection(column+a.indent*a.IntN(2), depth+1, true, false)
		} else {
			a.collection(column+a.indent, depth+1, false, false)
		}
	case choice == 4:
		a.WriteString(pick(a.Rand, " |", " |-", " >") + a.comment() + pad + "one \n\n" + pad + " two\n")
	case choice == 5:
		a.WriteString(pick(a.Rand, " [a, 'b']", " {x: 1, z: [2]}", " []", " {}", " [\n"+pad+"a,\n"+pad+"b\n"+pad+"]") + a.comment())
	case choice == 6:
		a.anchors = append(a.anchors, a.name("a"))
		a.WriteString(" &" + a.anchors[len(a.anchors)-1] + pick(a.Rand, " v", " {x: 1}") + a.comment())
	case choice == 7 && len(a.anchors) > 0:
		a.WriteString(" *" + pick(a.Rand, a.anchors...) + a.comment())
	default:
		a.WriteString(pick(a.Rand, " v", " 0644", " 'v'", ` "v\n"`, "", " ~", " !!str 5", " one\n"+pad+"two") + a.comment())
	}
}

func randomDocument(r *rand.Rand) string {
	a := author{Rand: r, indent: pick(r, 2, 3, 4)}
	a.WriteString(pick(r, "", "---\n", byteOrderMark))
	a.collection(0, 0, false, false)
	text := a.String()
	if r.IntN(4) == 0 {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func randomValue(r *rand.Rand, depth int) *Node {
	switch choice := r.IntN(7); {
	case choice == 0 && depth < 2:
		m := Map()
		for range r.IntN(3) {
			m.Set(pick(r, awkwardTexts...), randomValue(r, depth+1))
		}
		return m
	case choice == 1 && depth < 2:
		return List(randomValue(r, depth+1), randomValue(r, depth+1))
	case choice == 2:
		return Plain(pick(r, "7", "true", "", "1.5"))
	default:
		return String(pick(r, awkwardTexts...))
	}
}

// editAtRandom makes one edit. It returns the node whose lines may change, or nil
// if lines may only be added.
func editAtRandom(r *rand.Rand, root *Node) *Node {
	var nodes []*Node
	root.Walk(func(_ []PathStep, n *Node) bool { nodes = append(nodes, n); return true })
	n := pick(r, nodes...)
	switch choice := r.IntN(4); {
	case n.kind == Scalar && choice < 2:
		n.SetText(pick(r, awkwardTexts...))
	case n != root && (n.kind == Scalar || choice == 0):
		n.Replace(randomValue(r, 0))
	case len(n.children()) > n.stride() && choice == 1:
		i := r.IntN(len(n.children())/n.stride()) * n.stride()
		n.setChildren(slices.Delete(n.children(), i, i+n.stride()))
	case n.kind == Sequence:
		n.setChildren(slices.Insert(n.children(), r.IntN(len(n.children())+1), randomValue(r, 0)))
	case n.kind == Mapping:
		wasBlock := isBlockCollection(n)
		n.Set("new "+pick(r, awkwardTexts...), randomValue(r, 0))
		if wasBlock {
			return nil
		}
	}
	return n
}

func checkReadsBack(t *testing.T, source, text string, root *Node) {
	t.Helper()
	var reference yaml.Node
	if err := yaml.Unmarshal([]byte(text), &reference); err != nil {
		t.Fatalf("go-yaml refuses the result: %v\nsource:\n%s\nresult:\n%s", err, source, text)
	}
	if !reflect.DeepEqual(referenceShape(reference.Content[0]), shapeOf(root)) {
		t.Fatalf("go-yaml reads other data\nsource:\n%s\nresult:\n%s\nwant:\n%s", source, text, Encode(root))
	}
}

func TestRandomEditsReadBack(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 1))
		source := randomDocument(r)
		doc := parseOne(t, source)
		for range 1 + r.IntN(6) {
			editAtRandom(r, doc.Root)
		}
		text, err := doc.Render(doc.Root)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, source)
		}
		checkReadsBack(t, source, text, doc.Root)
		checkReadsBack(t, source, string(Encode(doc.Root)), doc.Root)
	}
}

func TestRandomEditLeavesOtherLines(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 2))
		source := randomDocument(r)
		doc := parseOne(t, source)
		edited := editAtRandom(r, doc.Root)
		text, err := doc.Render(doc.Root)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, source)
		}
		from, to := len(source), len(source)
		if edited != nil {
			from, to = lineStart(source, max(int(edited.indicator), 0)), int(edited.end)
			if edited.indicator < 0 {
				from = lineStart(source, int(edited.start))
			}
		}
		rest, offset := slices.Collect(strings.Lines(text)), 0
		for line := range strings.Lines(source) {
			start := offset
			offset += len(line)
			// An alias is written out when its anchor goes.
			if offset > from && start <= to || edited != nil && strings.Contains(line, "*") {
				continue
			}
			i := slices.Index(rest, line)
			if i < 0 {
				t.Fatalf("seed %d: line %q is gone\nsource:\n%s\nresult:\n%s", seed, line, source, text)
			}
			rest = rest[i+1:]
		}
	}
}

// FuzzRender edits any document that parses, and demands a text that holds the edit.
func FuzzRender(f *testing.F) {
	for i, text := range validSamples {
		f.Add(text, uint64(i))
	}
	f.Fuzz(func(t *testing.T, source string, seed uint64) {
		if err := checkRender(source, seed); err != nil {
			t.Fatal(err)
		}
	})
}

func checkRender(source string, seed uint64) error {
	docs, err := Parse(source)
	if err != nil || len(docs) == 0 || docs[0].Root.Kind() != Mapping {
		return nil
	}
	r, root := rand.New(rand.NewPCG(seed, 3)), docs[0].Root
	if seed%2 == 1 {
		editSimply(r, root)
		editSimply(r, root)
		_, err := checkPatch(docs[0])
		return err
	}
	isJSON, asRead := layoutOf(docs[0].text, root).json, collectionsOf(root)
	for range 1 + r.IntN(3) {
		editAtRandom(r, root)
	}
	if _, err := checkPatch(docs[0]); err != nil {
		return err
	}
	if err := checkReuse(docs[0], asRead); err != nil {
		return err
	}
	text, err := docs[0].Render(root)
	switch {
	case err != nil && isJSON: // which has no tags or infinities
		return nil
	case err != nil:
		return fmt.Errorf("%w: %q", err, Encode(root))
	case !readsAs(text, root):
		return fmt.Errorf("wrote %q", text)
	}
	return nil
}
