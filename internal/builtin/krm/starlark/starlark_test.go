package starlark

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const widget = "apiVersion: example.org/v1\nkind: Widget\nmetadata:\n  name: w # why\n"

// script returns a config whose source has "items" and their first, "r", at hand from its second line.
func script(source string) string {
	return krmtest.Config(configKind, "params: {size: 3}\nsource: "+strconv.Quote("items = ctx.resource_list['items']; r = items[0]\n"+source))
}

func TestResources(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "only what is assigned changes", Config: script("r['size'] = ctx.resource_list['functionConfig']['params']['size']"),
			File: widget + "ratio: 1.0\nmode: 0644\nsince: 2024-03-01\nready: yes\nports: [80, 443]\n<size: 1\n>size: 3\n"},
		{Name: "strings stay strings", Config: script("r['a'] = ('1', 'no', 1.5, None, True)"),
			File: widget + ">a:\n>- \"1\"\n>- \"no\"\n>- 1.5\n>- null\n>- true\n"},
		{Name: "ConfigMap", Config: krmtest.ConfigMap(`{v: x, source: "print(ctx.resource_list['functionConfig']['data']['v'])"}`), File: widget, Reports: "x\n"},
		{Name: "file is visible", Config: script("print(r['metadata']['annotations']['config.kubernetes.io/path'])"), File: widget, Reports: krmtest.Path},
		{Name: "delete", Config: script("ctx.resource_list['items'] = []"), File: "<{apiVersion: v1, kind: Secret, metadata: {name: s}}\n"},
		{Name: "new ones are sorted", Since: "v0.4.0",
			Config: script("for name in ['b', 'a']: items.append({'apiVersion': 'v1', 'kind': 'Secret', 'metadata': {'name': name}})"),
			File:   widget + ">---\n>apiVersion: v1\n>kind: Secret\n>metadata:\n>  name: a\n>---\n>apiVersion: v1\n>kind: Secret\n>metadata:\n>  name: b\n"},
		{Name: "dialect", File: widget + ">total: 6\n", Config: script(
			"def sum(n): return n and n + sum(n - 1)\nn = 0\nwhile n < len(set([1, 2, 3, 3])): n += 1\nr['total'] = sum(n)")},
	})
}

func TestFailures(t *testing.T) {
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "fail", Config: script("print('first')\nfail('no good')"), File: widget, Error: "config:3:5: fail: no good", Reports: "first"},
		{Name: "syntax", Config: script("x = ("), File: widget, Error: "config:2:"},
		{Name: "no source", Config: krmtest.Config(configKind, ""), Error: `"source" must hold`},
		{Name: "no config", Error: "has no config"},
		{Name: "not data", Config: script("r['a'] = [len]"), File: widget, Error: `items[0]["a"][0]: a builtin_function_or_method cannot`},
		{Name: "huge integer", Config: script("r['a'] = 1 << 70"), File: widget, Error: "64 bits"},
		{Name: "unknown module", Config: script("load('/etc/passwd', 'x')"), File: widget, Error: "no such module"},
		{Name: "no items", Exception: true, Config: script("ctx.resource_list.pop('items')"), File: widget, Error: "set it to []"},
		{Name: "cycle", Config: script("r['a'] = r"), File: widget, Error: "contains itself"},
		{Name: "network", Exception: true, Config: script("load('http.star', 'http')"), File: widget, Error: "run the image instead"},
		{Name: "schema", Exception: true, Config: script("ctx.open_api['definitions']"), File: widget, Error: "run the image instead"},
	})
}

func TestResults(t *testing.T) {
	report := func(results string) string { return script("ctx.resource_list['results'] = " + results) }
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "none", Config: report("[]"), File: widget},
		{Name: "warning", Exception: true, Config: report("[{'message': 'old', 'severity': 'warning'}, {'message': 'note'}]"), File: widget, Reports: "old warning"},
		{Name: "error", Exception: true, Config: report("[{'message': 'bad', 'severity': 'Error'}]"), File: widget, Reports: "bad error", Error: "reported 1 error"},
		{Name: "before a failure", Exception: true, Config: report("[{'message': 'why'}]\nfail('no')"), File: widget, Reports: "why", Error: "fail: no"},
		{Name: "unknown severity", Exception: true, Config: report("[{'message': 'a', 'severity': 'fatal'}]"), File: widget, Error: "want error, warning or info"},
		{Name: "no list", Exception: true, Config: report("{'message': 'a', 'severity': 'error'}"), File: widget, Error: "must be a list"},
		{Name: "text", Exception: true, Config: report("['a']"), File: widget, Error: "must be a list"},
	})
}

func TestEnvironmentIsEmpty(t *testing.T) {
	t.Setenv("SECRET", "x")
	krmtest.Run(t, Definition, []krmtest.Case{{Name: "empty", Config: script("r['size'] = len(ctx.environment)"), File: widget + ">size: 0\n"}})
}

func TestLimits(t *testing.T) {
	for source, want := range map[string]string{
		"while True: pass":  "limit of 1000000 steps",
		"def f(): f()\nf()": "stack overflow",
		"x = [0]\nfor i in range(40): x = [x, x]\nr['a'] = x": "more than 10000000 parts",
		"list(range(1 << 40))":                                "range is longer",
	} {
		err := interpreter{"v0.5.5", limits{1_000_000}}.Process(t.Context(), krmtest.List(t, script(source), widget))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", source, err, want)
		}
	}
}

func TestLogIsBounded(t *testing.T) {
	list := krmtest.List(t, script("for i in range(3000): print('x' * 1000)"), widget)
	if err := Definition.KRM("v0.5.5").Process(t.Context(), list); err != nil {
		t.Fatal(err)
	}
	if len(list.Stderr) > maxLogBytes+100 || !strings.HasSuffix(list.Stderr, "left out)\n") {
		t.Errorf("the log has %d bytes and ends with %q", len(list.Stderr), list.Stderr[len(list.Stderr)-20:])
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	err := Definition.KRM("v0.5.5").Process(ctx, krmtest.List(t, script("while True: pass"), widget))
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got error %v, want the context's", err)
	}
}
