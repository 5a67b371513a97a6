package yamltree

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	kubernetes "sigs.k8s.io/yaml"
)

func checkKubernetesReads(t *testing.T, text string, root *Node) {
	t.Helper()
	want, err := kubernetes.YAMLToJSON([]byte(text))
	got, _ := json.Marshal(root.Value())
	if err != nil || string(got) != string(want) {
		t.Fatalf("Kubernetes reads %s (%v), not %s, in\n%s", want, err, got, text)
	}
}

// layeredDocument has few keys, so that they override each other.
func layeredDocument(r *rand.Rand) string {
	text := "one: &one {a: 1, b: 1}\ntwo: &two {b: 2, c: 2}\nm:\n"
	for i := range 1 + r.IntN(5) {
		text += fmt.Sprintf("  %s # c%d\n", pick(r, "a: yes", "a: 4", "b: off", "c: {x: 1}", "c: {z: 2}", "d: 'no'", "<<: *one", "<<: *two", "<<: [*two, *one]"), i)
	}
	return text
}

// remade returns a tree's data as a new tree, as a script gives it back.
func remade(t *testing.T, n *Node) *Node {
	t.Helper()
	fresh, err := FromValue(n.Value())
	if err != nil {
		t.Fatal(err)
	}
	return fresh
}

func TestLayeredMappingsMeanWhatTheyDoToKubernetes(t *testing.T) {
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 4))
		source := layeredDocument(r)
		doc := parseOne(t, source)
		checkKubernetesReads(t, source, doc.Root)
		checkKubernetesReads(t, string(EncodeUnambiguous(doc.Root)), doc.Root)
		if text, _ := doc.Render(Reconcile(doc.Root, remade(t, doc.Root))); text != source {
			t.Fatalf("a no-op made\n%s\nof\n%s", text, source)
		}

		root, byScript := doc.Root.Clone(), r.IntN(2) == 0
		if byScript {
			root = remade(t, root)
		}
		key, deleting := pick(r, "a", "b", "c", "d"), r.IntN(4) == 0
		if deleting {
			root.Edit("m").Delete(key)
		} else {
			root.Edit("m").SetString(key, "new")
		}
		if byScript {
			root = Reconcile(doc.Root, root)
		}
		text, err := doc.Render(root)
		if err != nil || !deleting && root.Get("m", key).Text() != "new" {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		checkKubernetesReads(t, text, root)
		for line := range strings.Lines(source) {
			if !deleting && !strings.HasPrefix(line, "  "+key) && !strings.Contains(text, line) {
				t.Fatalf("setting %s lost %q:\n%s\nbecame\n%s", key, line, source, text)
			}
		}
	}
}

func TestOnlyAReencodingIsUndone(t *testing.T) {
	for source, output := range map[string]string{
		"a: 2024-01-01":       "a: 2024-01-01T00:00:00Z",
		"a: 9007199254740993": "a: 9007199254740992",
		"a: on":               `a: "on"`,
		"a: 22:22":            "a: 1342",
		"on: 1":               "true: 1",
	} {
		doc := parseOne(t, source)
		if got, _ := doc.Render(Reconcile(doc.Root, parseOne(t, output).Root)); strings.TrimSpace(got) != output {
			t.Errorf("%q edited to %q became %q", source, output, got)
		}
		if got := reconciled(t, source, output); got != source {
			t.Errorf("%q encoded as %q became %q", source, output, got)
		}
	}
}

func TestJSONWithCommentsIsRefused(t *testing.T) {
	for text, line := range map[string]int{
		"{\n\"a\": \"b\",\n// c\n\"d\": 1}":             3,
		"{\"a\": 1 // c\n}":                             1,
		"{\"a\":true/* c */}":                           1,
		"// c\n{\"a\": 1}":                              1,
		"a: 1\n---\n{ /* c */ \"a\": 1}":                3,
		`{"a": "// \" /*", "b": https://example.org/*}`: 0,
		"{paths: [/*, //a]}":                            0,
		"/*: a\n":                                       0,
	} {
		_, err := Parse(text)
		if fault, _ := err.(*Error); (err != nil) != (line > 0) || err != nil && (fault.Line != line || !strings.Contains(fault.Message, "no comments")) { //nolint:errorlint // Parse returns it unwrapped.
			t.Errorf("%q: got %v, want line %d", text, err, line)
		}
	}
}

func TestWalkSkipsWhatIsOverridden(t *testing.T) {
	var seen []string
	parseOne(t, "a: first\nb: own\na: last\n<<: {b: merged}\n").Root.Walk(func(_ []PathStep, n *Node) bool {
		if n.Kind() == Scalar {
			seen = append(seen, n.Text())
		}
		return true
	})
	if got := strings.Join(seen, " "); got != "last merged" {
		t.Errorf("got %q", got)
	}
}
