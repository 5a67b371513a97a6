package starlark

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const twoWidgets = `apiVersion: example.org/v1
kind: Widget
metadata: {name: a}
spec: # of a
  inner: {deep: 1.0} # one
  list: [{deep: {x: 1}}, {deep: {x: 2}}]
---
apiVersion: example.org/v1
kind: Widget
metadata: {name: b}
spec: # of b
  inner: &i {deep: 2.0} # two
  other: *i
`

// outcome returns all that a script did, and checks that no node is in two resources.
func outcome(t *testing.T, source string) string {
	list := krmtest.List(t, script(source), twoWidgets)
	err := Definition.KRM("v0.5.5").Process(t.Context(), list)
	all, seen := fmt.Sprint(err, list.Stderr, list.Results), map[*yamltree.Node]bool{}
	for _, r := range list.Items {
		all += string(yamltree.Encode(r.Root))
		r.Root.Walk(func(_ []yamltree.PathStep, n *yamltree.Node) bool {
			if seen[n] {
				t.Errorf("%s shares a node", r)
			}
			seen[n] = true
			return true
		})
	}
	return all
}

// A script that spells every key is given a whole copy, so it shows what is right.
func TestAScriptCannotTellWhatIsDeferred(t *testing.T) {
	const hidden = "k = 'SPEC'.lower(); s = r[k]\n"
	const everyKey = "\n# 'spec' 'inner' 'deep' 'list' 'other' 'metadata' 'annotations'"
	for _, source := range []string{
		"r['n'] = 1", "print(s)", "print(type(s), len(s), bool(s))", "print(s == {}, {} == s, s == s, s != None, s in [1])",
		"print(hasattr(s, 'get'), dir(s), getattr(s, 'x', 1))", "print([x for x in s], 'a' in s)", "print('%(deep)s' % s)",
		"load('encoding/json.star', 'json'); print(json.encode(r))", "load('encoding/yaml.star', 'yaml'); print(yaml.dumps(s))",
		"s.clear()", "r['copy'] = s", "items[1][k] = s", "r[k], items[1][k] = items[1][k], s", "r.pop(k)", "print(dict(**s), {} | s)",
		"c = dict(r); c['metadata'] = dict(r['metadata']); items.insert(0, c); r['metadata']['name'] = 'renamed'",
		"r['spec'][[x for x in r['spec']][1]].pop(0)", "items[1]['spec']['n'] = 1", "r[1] = s", "r['metadata'] = {'name': 'b'}; items.pop()",
		"ctx.resource_list['results'] = s", "ctx.resource_list['items'] = s", "r['many'] = [[s] * 3] * 3", "fail(s)",
	} {
		if diff := cmp.Diff(outcome(t, hidden+source+everyKey), outcome(t, hidden+source)); diff != "" {
			t.Errorf("%s (-whole +partial):\n%s", source, diff)
		}
	}
}
