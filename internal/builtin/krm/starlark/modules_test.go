package starlark

import (
	"path"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

// evaluating returns a case that fails unless an expression equals want.
func evaluating(module, expression, want string) krmtest.Case {
	return krmtest.Case{Name: expression, File: widget, Config: script(strings.Join([]string{
		"load('" + module + ".star', '" + path.Base(module) + "')", "got = " + expression, "if got != " + want + ": fail(repr(got))",
	}, "\n"))}
}

func TestModules(t *testing.T) {
	var cases []krmtest.Case
	for _, c := range [][3]string{
		{"encoding/base64", `base64.encode("a?>>")`, `"YT8+Pg=="`},
		{"encoding/base64", `base64.decode("YT8-Pg", encoding="url_raw")`, `"a?>>"`},
		{"encoding/csv", `csv.read_all("h;i\n#x\na;b\rc;d", comma=";", comment="#", skip=1)`, `[["a", "b"], ["c", "d"]]`},
		{"encoding/csv", `csv.write_all([["a,b", 1]])`, `'"a,b",1\n'`},
		{"encoding/json", `json.decode(json.encode({"a": [1]}))`, `{"a": [1]}`},
		{"encoding/yaml", `yaml.loads("a: yes\n80: [1.5, 2024-03-01, ~]")`, `{"a": True, 80: [1.5, "2024-03-01", None]}`},
		{"encoding/yaml", `yaml.dumps({"b": [{"z": "1", "c": "x\ny"}], "a": 2.0})`, `'a: 2\nb:\n- c: |-\n    x\n    y\n  z: "1"\n'`},
		{"encoding/yaml", `yaml.dumps({"a": "word " * 17 + "end"})`, `"a: " + "word " * 15 + "word\n  word end\n"`},
		{"hash", `hash.md5("a")[:8] + hash.sha1("a")[:8] + hash.sha256("a")[:8]`, `"0cc175b986f7e437ca978112"`},
		{"math", `math.ceil(1.5)`, `2`},
		{"time", `time.parse_time("2024-03-01T00:00:00Z").year`, `2024`},
		{"re", `re.search("b+", "abbc"), re.search("x", "a")`, `([1, 3], None)`},
		{"re", `re.match("(a)(.)", "abac")`, `[("ab", "a", "b"), ("ac", "a", "c")]`},
		{"re", `re.findall("a.", "abac")`, `("ab", "ac")`},
		{"re", `re.split(",", "a,b,c"), re.split(",", "a,b,c", maxsplit=2)`, `(("a", "b", "c"), ("a", "b,c"))`},
		{"re", `re.compile("(a)").sub("<$1>", "aba", count=1)`, `"<a>b<a>"`},
	} {
		cases = append(cases, evaluating(c[0], c[1], c[2]))
	}
	krmtest.Run(t, Definition, cases)
}

func TestKRMFn(t *testing.T) {
	between := func(since, before builtin.Release, expression, want string) krmtest.Case {
		c := evaluating("krmfn", expression, want)
		c.Since, c.Before = since, before
		return c
	}
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "too old", Before: "v0.4.1", Config: script("load('krmfn.star', 'krmfn')"), File: widget, Error: "use v0.4.3 or later"},
		between("v0.4.1", "", `krmfn.match_name(r, "w"), krmfn.match_namespace(r, "default")`, "(True, False)"),
		between("v0.4.1", "", `krmfn.match_gvk(r, "example.org/v1", "Widget"), krmfn.match_gvk(r, "", "Widget")`, "(True, True)"),
		between("v0.4.1", "", `krmfn.match_gvk(r, "example.org/v2", "Widget"), krmfn.match_gvk(r, "example.org/v1", "Pod")`, "(False, False)"),
		between("v0.4.1", "v0.5.5", `krmfn.match_gvk(r, "v1", "Widget")`, "False"),
		between("v0.5.5", "", `krmfn.match_gvk(r, "v1", "Widget")`, "True"),
	})
}
