package kclprogram

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/run/kclapi"
	"github.com/fnpipe/fnpipe/internal/run/worker"
	"github.com/fnpipe/fnpipe/internal/testkit/kcltest"
)

type files = map[string]string

const secret = "made-up-secret"

func TestWithEngine(t *testing.T) {
	kcltest.Use(t)
	t.Setenv("FNPIPE_TEST_SECRET", secret)
	t.Run("folders", testFolders)
	t.Run("reaching out", testReachingOut)
	t.Run("Landlock alone", testLandlockAlone)
	t.Run("limits", testLimits)
}

// project writes files under "project", beside a secret, and makes a link of each text "-> TARGET".
func project(t *testing.T, content files) *function.Origin {
	t.Helper()
	top, err := filepath.EvalSymlinks(kcltest.Write(t, t.TempDir(), files{"secret": secret, "outside/a.k": fmt.Sprintf("a = %q", secret), "project/comp.yaml": ""}))
	if err != nil {
		t.Fatal(err)
	}
	root := filepath.Join(top, "project")
	for name, text := range content {
		kcltest.Write(t, root, files{name: strings.ReplaceAll(text, "TOP", top)})
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			_ = os.Remove(filepath.Join(root, name))
			if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return &function.Origin{File: "my/comp.yaml", Dir: root, Root: root}
}

// run returns a program's items as JSON, or its error.
func run(ctx context.Context, origin *function.Origin, spec Spec, host builtin.Host) string {
	output, err := New(spec, host).Run(function.WithOrigin(ctx, origin), Input{ResourceList: func() any { return nil }})
	if err != nil {
		return err.Error()
	}
	var items []any
	for _, item := range output.Items {
		items = append(items, item.Value())
	}
	text, _ := json.Marshal(items)
	return string(text)
}

func testFolders(t *testing.T) {
	const mod = "[package]\nname = \"fn\"\n"
	for name, c := range map[string]struct {
		spec  Spec
		files files
		want  string
	}{
		"all files but tests": {Spec{Source: "./fn"}, files{"fn/a.k": "_a = 1", "fn/b.k": "items = [_a]", "fn/b_test.k": "assert False"}, "[1]"},
		"one file":            {Spec{Source: "./fn/sub/a.k"}, files{"fn/kcl.mod": mod, "fn/sub/a.k": "import lib\nitems = [lib.n]", "fn/lib/n.k": "n = 2", "fn/b.k": "assert False"}, "[2]"},
		"as saved on Windows": {Spec{Source: "./fn"}, files{"fn/kcl.mod": "\ufeff[profile]\r\nentries = [\"a.k\"]\r\n", "fn/a.k": "\ufeffitems = [\r\n1\r\n]\r\n", "fn/b.k": "assert False"}, "[1]"},
		"profile":             {Spec{Source: "./fn"}, files{"fn/kcl.mod": "[profile]\nentries = [\"${KCL_MOD}/x/*.k\"]\narguments = [\"n=3\"]", "fn/x/a.k": `items = [option("n")]`}, "[3]"},
		"kcl.yaml": {Spec{Source: "./fn"}, files{
			"fn/kcl.yaml": "kcl_cli_configs: {files: [x/a.k], disable_none: true}\nkcl_options: [{key: n, value: {a: '1'}}]", "fn/x/a.k": `items = [option("n"), None]`,
		}, `[{"a":"1"}]`},
		"settings":   {Spec{Source: `items = [option("n")]`, Config: Config{Settings: []string{"s.yaml"}}}, files{"s.yaml": "kcl_options: [{key: n, value: 4}]"}, "[4]"},
		"own data":   {Spec{Source: "./fn"}, files{"fn/main.k": "import file\nitems = [file.read('a.txt'), file.read(file.modpath() + '/a.txt'), file.exists('b')]", "fn/a.txt": "x"}, `["x","x",false]`},
		"inline dep": {Spec{Source: "import my_lib\nitems = [my_lib.n]", Dependencies: `my-lib = { path = "./lib" }`}, files{"lib/kcl.mod": mod, "lib/n.k": "n = 5"}, "[5]"},
		"linked models": {Spec{Source: "./functions/fn"}, files{
			"functions/fn/kcl.mod": mod + "[dependencies]\nmodels = { path = \"./model\" }", "functions/fn/model": "-> ../../.up/models",
			"functions/fn/main.k": "import models.v1\nitems = [v1.n]", ".up/models/v1/n.k": "import base\nn = base.n",
			".up/models/kcl.mod": "[dependencies]\nbase = { path = \"../base\" }", ".up/base/kcl.mod": "", ".up/base/n.k": "n = 6",
		}, "[6]"},
		"linked package": {Spec{Source: "./fn"}, files{"fn/kcl.mod": mod, "fn/main.k": "import shared\nitems = [shared.n]", "fn/shared": "-> ../common", "common/n.k": "n = 7"}, "[7]"},
		"a cycle":        {Spec{Source: "./fn"}, files{"fn/kcl.mod": "[dependencies]\nb = { path = \"../b\" }", "fn/a.k": "items = [8]", "b/kcl.mod": "[dependencies]\nfn = { path = \"../fn\" }"}, "[8]"},

		"error in a file":   {Spec{Source: "./fn"}, files{"fn/main.k": "a = 1\nb = c\n"}, "my/fn/main.k:2: name 'c' is not defined"},
		"failure in a file": {Spec{Source: "./fn"}, files{"fn/main.k": "import .sub\na = sub.f()\n", "fn/sub/f.k": "f = lambda {\n    assert False, 'no good'\n    1\n}\n"}, "my/fn/sub/f.k:2: no good"},
		"absent":            {Spec{Source: "./fn"}, nil, "spec.source:1: ./fn does not exist"},
		"empty":             {Spec{Source: "./fn"}, files{"fn/README": ""}, "my/fn has no .k file"},
		"absent models":     {Spec{Source: "./fn"}, files{"fn/kcl.mod": "[dependencies]\nmodels = { path = \"./model\" }", "fn/model": "-> ../.up"}, "my/fn/kcl.mod: the dependency models: ./model does not exist"},
		"bad kcl.mod":       {Spec{Source: "./fn"}, files{"fn/kcl.mod": "[dependencies]\nk8s = 1.31"}, `my/fn/kcl.mod: the dependency k8s: it must be a version in quotes, or a table such as { path = "../lib" }`},
		"source outside":    {Spec{Source: "../outside"}, nil, "spec.source:1: ../outside is outside the folder that the step may read"},
		"dep outside":       {Spec{Source: "a = 1", Dependencies: `o = { path = "./o" }`}, files{"o": "-> ../outside"}, "spec.dependencies:1: the dependency o: ./o is outside the folder that the step may read"},
	} {
		if got := run(t.Context(), project(t, c.files), c.spec, builtin.Host{}); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// load skips the check, and with unconfined, gives the worker what it has on a system without Landlock.
func load(t *testing.T, content files, config Config, unconfined bool) (l *loaded, own []string) {
	t.Helper()
	l, err := (&resolver{spec: Spec{Source: "./fn", Config: config}}).resolve(t.Context(), project(t, content))
	if err != nil {
		t.Fatal(err)
	}
	own = l.worker.Read
	if unconfined {
		l.worker.Read = []string{filepath.Dir(l.origin.Root)}
	}
	return l, own
}

func testReachingOut(t *testing.T) {
	const outside, unknown = "outside the program's folder", "whose path is neither"
	for source, want := range map[string]string{
		`a = file.read("TOP/secret")`:                          "main.k:4: file.read reads a file " + outside,
		`a = file.read("../comp.yaml")`:                        outside,
		`a = file.read("link")`:                                outside,
		`a = file.read("out/../secret")`:                       outside,
		`a = "${file.read(file.modpath() + '/../../secret')}"`: outside,
		`a = file.exists("TOP/absent")`:                        outside,
		`a = file.glob("*/a.k")`:                               outside,
		`a = file.glob(".*/*")`:                                outside,
		`a = file.read("link") {}`:                             unknown,
		`a = c.filesha256("TOP/secret")`:                       outside,
		"p = 'TOP/secret'\na = file.read(p)":                   unknown,
		"f = file.read\na = f('TOP/secret')":                   unknown,
		`a = file.read(filepath="TOP/secret")`:                 unknown,
		`a = str(file.size("TOP/secret"))`:                     outside,
		`a = file.read_env("FNPIPE_TEST_SECRET")`:              "reads the environment",
		`a = option("env")`:                                    "reads the environment",
		`file.write("new", "x")`:                               "changes files",
		"import yaml\nyaml.dump_to_file({}, 'new')":            "changes files",
		"import out\na = out.a":                                "imports this file, which is outside",
		"a = sub.file.read('TOP/secret')":                      "file",
		"a = 'OVERRIDDEN'":                                     "an override may not name read",
	} {
		var config Config
		if strings.Contains(source, "OVERRIDDEN") {
			config.Overrides = []string{`a=file.read("link")`}
		}
		l, own := load(t, files{
			"fn/kcl.mod": "", "fn/main.k": "import file\nimport crypto as c\nimport sub\n" + source, "fn/sub/a.k": "import file\nn = 1",
			"fn/link": "-> ../../secret", "fn/out": "-> ../../outside",
		}, config, true)
		rsp, err := l.ask(t.Context(), kclapi.Request{Program: l.Program, Check: &kclapi.Access{Paths: own}})
		if err == nil {
			rsp, err = l.ask(t.Context(), kclapi.Request{Program: l.Program})
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(fmt.Sprint(rsp, err), secret) {
			t.Errorf("%s: got %v and the error %v, want %q", source, rsp, err, want)
		}
	}
}

func testLandlockAlone(t *testing.T) {
	if !worker.HidesFiles() {
		t.Skip("this system has no Landlock")
	}
	for source, want := range map[string]string{
		`a = file.read("TOP/secret")`:                          "Permission denied",
		`a = file.read("TOP/project/comp.yaml")`:               "Permission denied",
		`a = file.read("link")`:                                "Permission denied",
		`file.write("main.k", "")`:                             "Permission denied",
		`a = file.read_env("FNPIPE_TEST_SECRET") or "nothing"`: "a: nothing",
	} {
		l, _ := load(t, files{"fn/main.k": "import file\n" + source, "fn/link": "-> ../../secret"}, Config{}, false)
		if rsp, err := l.ask(t.Context(), kclapi.Request{Program: l.Program}); !strings.Contains(fmt.Sprint(rsp, err), want) {
			t.Errorf("%s: got %v and the error %v, want %q", source, rsp, err, want)
		}
	}
	origin := project(t, files{"fn/main.k": "import file\nitems = [file.read(f) for f in file.glob('*.txt')]", "fn/a.txt": "x"})
	if got := run(t.Context(), origin, Spec{Source: "./fn"}, builtin.Host{}); got != `["x"]` {
		t.Errorf("reading its own files by a computed path gives %s", got)
	}
}

func testLimits(t *testing.T) {
	if got := run(t.Context(), nil, Spec{Source: "f = lambda n { f(n + 1) }\na = f(0)"}, builtin.Host{}); !strings.Contains(got, "crashed KCL's engine") {
		t.Errorf("endless recursion gives %s", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if got := run(ctx, nil, Spec{Source: "f = lambda n { f(n - 1) + f(n - 1) if n else 1 }\na = f(99)"}, builtin.Host{}); got != context.DeadlineExceeded.Error() {
		t.Errorf("an endless program gives %s", got)
	}
	if !worker.EnforcesMemory {
		return
	}
	if got := run(t.Context(), nil, Spec{Source: "a = len('x' * 400000000)"}, builtin.Host{Memory: 64 << 20}); !strings.Contains(got, "ran out of memory at its limit of 64Mi") {
		t.Errorf("a string of 400 MB gives %s", got)
	}
}

func TestAddresses(t *testing.T) {
	credentials, login := Credentials{"https://example.com:5000/v2/", "user", "word"}, module.Login{Username: "user", Password: "word"}
	at := func(name, tag string) module.Address { return module.Address{Name: name, Tag: tag} }
	for source, want := range map[string]remote{
		"oci://example.com:5000/a":                     {Address: at("oci://example.com:5000/a", ""), login: login},
		"oci://example.com/a:1.0":                      {Address: at("oci://example.com/a", "1.0")},
		"oci://example.com/a?tag=1.0&mod=b:0.1":        {Address: at("oci://example.com/a", "1.0"), pkg: "b"},
		"oci://example.com/a:1.0@sha256:00":            {Address: at("oci://example.com/a", "sha256:00")},
		"github.com/o/r/a/b?ref=v1":                    {Address: at("git::https://github.com/o/r", "v1"), login: login, path: "a/b"},
		"git::https://user:word@example.com/r.git//a":  {Address: at("git::https://example.com/r.git", ""), login: login, path: "a"},
		"git::git@example.com:o/r.git?ref=main":        {Address: at("git::git@example.com:o/r.git", "main")},
		"https://user:word@example.com/some/program.k": {Address: at("https://example.com/some/program.k", ""), login: login, path: module.FileName},
	} {
		if got, err := parseRemote(source, credentials); got != want || err != nil || IsInline(source) {
			t.Errorf("%s is %+v (%v), want %+v", source, got, err, want)
		}
	}
}

func TestMissingEngine(t *testing.T) {
	t.Setenv("FNPIPE_KCL", "")
	if err := Missing(); err == nil || !strings.Contains(err.Error(), "go install") {
		t.Errorf("the error is %v", err)
	}
}
