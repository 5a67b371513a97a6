package yamltree

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func parseOne(t testing.TB, text string) *Document {
	t.Helper()
	docs, err := Parse(text)
	if err != nil || len(docs) != 1 {
		t.Fatalf("Parse(%q) = %d documents, %v", text, len(docs), err)
	}
	return docs[0]
}

func ensure(n *Node, path ...string) *Node {
	m, err := n.EnsureMap(path...)
	if err != nil {
		panic(err)
	}
	return m
}

func TestRender(t *testing.T) {
	set := func(text string, path ...string) func(*Node) {
		return func(n *Node) { ensure(n, path[:len(path)-1]...).SetString(path[len(path)-1], text) }
	}
	for _, tc := range []struct {
		name, in string
		edit     func(*Node)
		want     string
	}{
		{"keeps an aligned comment", "a: old     # why\n\nb: 1\n", set("new", "a"), "a: new     # why\n\nb: 1\n"},
		{"keeps quotes", "a: 'old'\n", set("it's", "a"), "a: 'it''s'\n"},
		{"quotes what YAML 1.1 would misread", "a: x\n", set("on", "a"), "a: \"on\"\n"},
		{"text stays text", "a: x\n", set("b: c # d", "a"), "a: \"b: c # d\"\n"},
		{"fills an empty value", "a:   # why\nb: 1\n", set("x", "a"), "a: x   # why\nb: 1\n"},
		{"indents like the neighbours", "a:\n    b: 1\n", set("x", "a", "c", "d"), "a:\n    b: 1\n    c:\n        d: x\n"},
		{"adds before a trailing comment", "a:\n  b: 1\n\n# next\nc: 2\n", set("x", "a", "d"), "a:\n  b: 1\n  d: x\n\n# next\nc: 2\n"},
		{"keeps CRLF and no final break", "a: 1\r\nb: 2", set("x", "c", "d"), "a: 1\r\nb: 2\r\nc:\r\n  d: x"},
		{"fills an empty mapping", "a: {} # none\n", set("x", "a", "b"), "a: # none\n  b: x\n"},
		{"adds to a flow mapping", "a: {b: 1}\n", set("x,y", "a", "c"), "a: {b: 1, c: \"x,y\"}\n"},
		{"writes lines as a block", "a: x\nb: 1\n", set("one\ntwo\n", "a"), "a: |\n  one\n  two\nb: 1\n"},
		{"keeps a block's indent", "a: | # c\n    one\nb: 1\n", set("one\ntwo\n", "a"), "a: | # c\n    one\n    two\nb: 1\n"},
		{"quotes where a block would take in a comment", "a: x\n    # c\n", set("1\n2", "a"), "a: \"1\\n2\"\n    # c\n"},
		{"adds after an unterminated block", "a: |\n  x", set("1", "b"), "a: |-\n  x\nb: \"1\"\n"},
		{"keeps JSON", "{\n    \"a\": {\n        \"b\": 1\n    }\n}\n", set("x", "a", "c", "d"),
			"{\n    \"a\": {\n        \"b\": 1,\n        \"c\": {\n            \"d\": \"x\"\n        }\n    }\n}\n"},
		{"an alias follows its anchor", "a: &x old\nb: *x\n", set("new", "a"), "a: &x new\nb: *x\n"},
		{"an edit at an alias stays there", "a: &x\n  k: v\nb: *x\n", set("w", "b", "l"), "a: &x\n  k: v\nb:\n  k: v\n  l: w\n"},
		{"equal edits keep the alias", "a: &x\n  k: v\nb: *x\n",
			func(n *Node) { set("w", "b", "l")(n); set("w", "a", "l")(n) }, "a: &x\n  k: v\n  l: w\nb: *x\n"},
		{"a removed anchor is expanded", "a: &x v\nb: *x\n", func(n *Node) { n.Delete("a") }, "b: v\n"},
		{"overrides a merged key", "a: &x {k: v}\nb:\n  <<: *x\n  l: 1\n", set("w", "b", "k"), "a: &x {k: v}\nb:\n  <<: *x\n  l: 1\n  k: w\n"},
		{"removes a merged key", "a: &x {k: v, m: o}\nb:\n  <<: *x\n  l: 1\n",
			func(n *Node) { n.Get("b").Delete("k") }, "a: &x {k: v, m: o}\nb:\n  m: o\n  l: 1\n"},
		{"removes an entry with its comment", "a: 1\n# section\n\n# about b\nb:\n  c: 2\nd: 3\n",
			func(n *Node) { n.Delete("b") }, "a: 1\n# section\n\nd: 3\n"},
		{"keeps the licence", "# Licence\na: 1\nb: 2\n", func(n *Node) { n.Delete("a") }, "# Licence\nb: 2\n"},
		{"removes an item's first key", "l:\n- a: 1\n  b: 2\n", func(n *Node) { n.Get("l").Item(0).Delete("a") }, "l:\n- b: 2\n"},
		{"moves an item with its comments", "l:\n  # one\n  - a # 1\n  - b\n  - c\n",
			func(n *Node) { l := n.Get("l"); l.SetItems([]*Node{l.Item(1), l.Item(2), l.Item(0)}) },
			"l:\n  - b\n  - c\n  # one\n  - a # 1\n"},
		{"empties a list", "l: # set\n- a\nb: 1\n", func(n *Node) { n.Get("l").SetItems(nil) }, "l: [] # set\nb: 1\n"},
		{"sets comments", "a: 1\nb: 2  # old\nl:\n- x\n",
			func(n *Node) {
				n.Get("a").SetComment("one")
				n.Get("b").SetComment("two")
				n.Get("l").SetComment("x\ny")
			},
			"a: 1 # one\nb: 2  # two\nl: # x y\n- x\n"},
		{"falls back with comments", "---\n# head\n? a\n# mid\nb: 1 # c\n# foot\n", set("x", "a"), "---\n# head\na: x\n# mid\nb: 1 # c\n# foot\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			doc := parseOne(t, tc.in)
			tc.edit(doc.Root)
			got, err := doc.Render(doc.Root)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestReconcile(t *testing.T) {
	const source = `# Licence

z: 1.0   # ratio
mode: 0644
since: 2024-03-01
big: 9007199254740993
flag: yes
ports: [80, 443]
base: &b
    k: 'v'
copy: *b
    # trailing
`
	for name, tc := range map[string]struct{ output, want string }{
		"a round trip changes nothing": {
			`{"base": {"k": "v"}, "big": 9007199254740992, "copy": {"k": "v"}, "flag": "yes", "mode": 420,
			  "ports": [80, 443], "since": "2024-03-01T00:00:00Z", "z": 1}`,
			source,
		},
		"edits and new comments are taken, moved comments are not": {
			"base: {k: w}\nbig: 9007199254740994\ncopy: {k: v}\nflag: yes\nmode: 420 # kpt-set: ${m}\n" +
				"# trailing\n# fresh\nnew: x\nports:\n- 80\n- 8443\nsince: 2024-03-01\nz: 1.0\n",
			"# Licence\n\nz: 1.0   # ratio\nmode: 0644 # kpt-set: ${m}\nsince: 2024-03-01\nbig: 9007199254740994\nflag: yes\n" +
				"ports: [80, 8443]\nbase: &b\n    k: 'w'\ncopy:\n    k: 'v'\n# fresh\nnew: x\n    # trailing\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			doc := parseOne(t, source)
			got, err := doc.Render(ReconcileReencoded(doc.Root, parseOne(t, tc.output).Root))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
