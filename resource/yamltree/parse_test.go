package yamltree

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

var validSamples = []string{
	"a: 1\nb:\n  c: [x, 'y', \"z\"]\n  d: {e: f}\n",
	"a:\n- b: 1\n  c: 2\n- - x\n  - y\n-\n- z\n",
	"a: |\n  one\n\n   two\n\nb: >-\n  one\n  two\n\n   three\n  four\nc: |+\n  x\n\nd: |2\n    x\n",
	"a: |\n  no final break",
	"a: one\n  two\n\n  three\nb: 'it''s\n  here'\nc: \"a\\tb\\\n  c\\u00e9\"\n",
	"a: &x\n  b: 1\nc: *x\nd:\n  <<: *x\n  e: 2\n",
	"? long\n: value\n? alone\n&k key: !!str 5\n",
	"--- # first\na: 1\n...\n---\n# only a comment\n---\nb: 2\n",
	"%YAML 1.1\n---\na: b # c\n# d\n",
	"\ufeffa: b\r\nc:\r\n  - |\r\n    d\r\n",
	"{\n\t\"a\":1,\n\t\"b\": [true, null, 1.5e3]\n}\n",
	"a: [b: c, {d}, [e,\n f g], ]\nurl: http://x/#y\nk:\tv\n",
	"name: {{ .Values.name }}\n",
	"a: 0644\nb: 0x1F\nc: 1_000\nd: .5\ne: -.inf\nf: 2024-03-01\ng: yes\nh: ~\ni: 1e3\nj: 08\n",
	"a: !!float 1\nb: &n\nc: *n\nd: &s !!str\n  text\n",
}

// shape is a tree in a form that both this package and go-yaml can be brought to.
type shape struct {
	Type     Type
	Text     string
	Kind     Kind
	Children []shape
}

func shapeOf(n *Node) shape {
	n = n.resolved()
	s := shape{Kind: n.kind}
	if n.kind == Scalar {
		s.Type, s.Text = n.Type(), n.Text()
	}
	for _, child := range n.children() {
		s.Children = append(s.Children, shapeOf(child))
	}
	return s
}

func referenceShape(n *yaml.Node) shape {
	if n.Alias != nil {
		n = n.Alias
	}
	s := shape{Kind: map[yaml.Kind]Kind{yaml.ScalarNode: Scalar, yaml.MappingNode: Mapping, yaml.SequenceNode: Sequence}[n.Kind]}
	if s.Kind == Scalar {
		s.Type, s.Text = map[string]Type{"!!null": NullType, "!!bool": BoolType, "!!int": IntType, "!!float": FloatType}[n.ShortTag()], n.Value
		switch s.Type {
		case NotScalar:
			s.Type = StringType
			if n.Style == 0 && isBooleanWord(n.Value) {
				s.Type = BoolType // go-yaml v3 reads YAML 1.2
			}
		case NullType:
			s.Text = ""
		}
	}
	for _, child := range n.Content {
		s.Children = append(s.Children, referenceShape(child))
	}
	return s
}

// referenceShapes reads a stream with go-yaml, leaving out null documents.
func referenceShapes(text string) (shapes []shape, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return shapes, nil
		} else if err != nil {
			return nil, err
		}
		if s := referenceShape(doc.Content[0]); s.Type != NullType {
			shapes = append(shapes, s)
		}
	}
}

func shapesOf(docs []*Document) (shapes []shape) {
	for _, doc := range docs {
		if !doc.Root.IsNull() {
			shapes = append(shapes, shapeOf(doc.Root))
		}
	}
	return shapes
}

func TestParseAgreesWithGoYAML(t *testing.T) {
	for _, text := range validSamples {
		want, err := referenceShapes(text)
		if err != nil {
			t.Fatalf("go-yaml refuses %q: %v", text, err)
		}
		docs, err := Parse(text)
		if err != nil {
			t.Errorf("Parse(%q): %v", text, err)
			continue
		}
		if diff := cmp.Diff(want, shapesOf(docs)); diff != "" {
			t.Errorf("Parse(%q) (-go-yaml +ours):\n%s", text, diff)
		}
	}
}

func TestParseReadsJSONEscapes(t *testing.T) {
	root, err := ParseValue(`{"a": "\ud83d\ude80 \/"}`)
	if err != nil || root.Get("a").Text() != "🚀 /" {
		t.Errorf("got %q, %v", root.Get("a").Text(), err)
	}
}

func TestParseErrors(t *testing.T) {
	bomb := "a: &a [" + strings.Repeat("xxxxxxxx,", 20) + "]\n"
	for _, name := range "bcdefgh" {
		bomb += string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+",", 20) + "]\n"
	}
	for text, want := range map[string]string{
		"a: 1\n---\nb: c: d\n":            `line 3: ": " cannot stand inside a value`,
		"a:\n\tb: 1\n":                    "line 2: a tab is used",
		"a: 1\n  b: 2\n":                  "line 2: this key is indented as if it continued the value on line 1",
		"a:\n    b: 1\n  c: 2\n":          "line 3: the indentation",
		"a: 1\nb\nc: 2\n":                 "line 2: expected a key",
		"a: 1\n- b\n":                     "line 2: a list item stands among the keys",
		"a: 'b\nc: d\n":                   "line 1: the quote ' is never closed",
		"a: [b,\n c\n":                    "line 1: '[' is never closed",
		"a: *.example.com\n":              "line 1: alias *.example.com has no anchor",
		"a: &x [*x]\n":                    "line 1: alias *x has no anchor",
		"a: \"C:\\dir\"\n":                `line 1: unknown escape \d`,
		"a: 1\nb: Gr\xf6\xdfe\n":          "line 2: byte 0xF6 is not UTF-8",
		"a: \x00\n":                       "line 1: control character",
		"a:\u00a0b\nc: d\n":               "no-break space",
		"a: @b\n":                         "line 1: a value cannot start with '@'",
		strings.Repeat("[", MaxDepth+1):   "nested more than",
		strings.Repeat("- ", MaxDepth+10): "nested more than",
		bomb:                              "expand the input past the limit",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40q) = %v, want an error with %q", text, err, want)
		}
	}
}

// FuzzParse holds the parser to go-yaml wherever both accept a text, and the
// encoder to the parser.
func FuzzParse(f *testing.F) {
	for _, text := range validSamples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := checkParse(text); err != nil {
			t.Fatal(err)
		}
	})
}

func checkParse(text string) error {
	if _, err := checkSpans(text); err != nil {
		return err
	}
	docs, err := Parse(text)
	if err != nil {
		return nil
	}
	var joined strings.Builder
	for _, doc := range docs {
		joined.WriteString(doc.Text())
		if doc.Root == nil {
			continue
		}
		if same, err := doc.Render(doc.Root); err != nil || same != doc.Text() {
			return errors.Join(fmt.Errorf("an unedited document became %q", same), err)
		}
		if encoded := string(Encode(doc.Root)); !readsAs(encoded, doc.Root) {
			return fmt.Errorf("encoded as %q", encoded)
		}
	}
	if joined.String() != text {
		return fmt.Errorf("the documents add up to %q", joined.String())
	}
	if want, err := referenceShapes(text); err == nil && !departsFromGoYAML(text) && !reflect.DeepEqual(want, shapesOf(docs)) {
		return fmt.Errorf("go-yaml reads %v, not %v", want, shapesOf(docs))
	}
	return nil
}

func readsAs(text string, want *Node) bool {
	got, err := ParseValue(text)
	return err == nil && (Equal(got, want) || reflect.DeepEqual(got.Value(), want.Value()))
}

// tokenSoup returns a short text that is often, and only just, YAML.
func tokenSoup(r *rand.Rand) string {
	var text strings.Builder
	for range 2 + r.IntN(12) {
		text.WriteString(pick(r, "a", "b", "k: ", "l:", ": ", "\n", "\n", "\n", "\n  ", "\n  ", "\n ", "\n    ", " ", "\t", "\r\n", "- ", "- ", "-", "? ",
			"[", "]", "{", "}", ", ", "'", `"`, "'q'", `"d"`, `\`, " # c", "#", "|", ">", "|+", ">-", "|2", "&x ", "*x", "<<: ", "!!str ", "---", "...", "1"))
	}
	return text.String()
}

func TestTokenSoup(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	for range 20000 {
		text := tokenSoup(r)
		if err := errors.Join(checkParse(text), checkRender(text, r.Uint64())); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// departsFromGoYAML reports whether a text may touch a point where go-yaml
// follows YAML 1.1 or a quirk of its own, and this package follows YAML 1.2.
func departsFromGoYAML(text string) bool {
	hasFlow := strings.ContainsAny(text, "[{")
	return strings.ContainsAny(text, "!\u0085\u2028\u2029") || strings.LastIndex(text, byteOrderMark) > 0 ||
		hasFlow && strings.Contains(text, "?") || oddAnchor.MatchString(text) || oddNumber.MatchString(text)
}

var (
	oddAnchor = regexp.MustCompile(`[&*][\w-]*([^\w\s,\]}:-]|:\S)`)
	oddNumber = regexp.MustCompile(`0_*[bo]_*[-+]`)
)
