package toolchain

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPythonNeeds(t *testing.T) {
	t.Parallel()
	type files = map[string]string
	const (
		project = "[project]\nname = 'function'\nversion = '1'\n"
		root    = "version = 1\n[[package]]\nname = 'function'\nsource = {virtual = '.'}\ndependencies = [{name = 'a'}]\n"
		needsA  = project + "dependencies = ['A']\n"
	)
	for name, test := range map[string]struct {
		files files
		want  string
	}{
		"releases by marker": {files{"f/pyproject.toml": needsA, "f/uv.lock": root +
			"[[package]]\nname = 'a'\nversion = '1'\nresolution-markers = ['x', 'y']\n[[package]]\nname = 'a'\nversion = '2'\nresolution-markers = ['z']\n" +
			"[[package]]\nname = 'for-tests'\nsource = {editable = '../absent'}\n"}, "A|a==1 ; (x) or (y)|a==2 ; (z)"},
		"a commit": {files{"f/pyproject.toml": needsA, "f/uv.lock": root + "[[package]]\nname = 'a'\nsource = {git = 'https://git.test/r?subdirectory=s&branch=b#abc'}\n"},
			"A|a @ git+https://git.test/r@abc#subdirectory=s"},
		"another index": {files{"f/pyproject.toml": needsA, "f/uv.lock": root + "[[package]]\nname = 'a'\nversion = '1'\nsource = {registry = 'https://index.test'}\n"},
			"A|--extra-index-url https://index.test|a==1"},
		"a workspace": {files{"f/pyproject.toml": needsA + "[tool.uv.sources]\na = {workspace = true}\n", "a/setup.py": "",
			"uv.lock": strings.Replace(root, "'.'", "'f'", 1) + "[[package]]\nname = 'a'\nsource = {editable = 'a'}\n"}, "A|a @ COPY/a"},
		"another project's lock":        {files{"f/pyproject.toml": needsA, "uv.lock": root + "[[package]]\nname = 'a'\nversion = '1'\n"}, "A"},
		"Poetry's lock":                 {files{"f/pyproject.toml": "[build-system]\n", "f/poetry.lock": "[[package]]\nname = 'A_b'\nversion = '1'\n[package.dependencies]\nc = '*'\n"}, ".|a-b==1"},
		"PDM's lock":                    {files{"f/pyproject.toml": needsA, "f/pdm.lock": "[[package]]\nname = 'a'\nversion = '1'\ndependencies = ['c']\n"}, "A|a==1"},
		"a path, as saved on Windows":   {files{"f/pyproject.toml": "\ufeff[project]\r\ndependencies = [\"a[x] @ {root:uri}/../a ; y\"]\r\n", "a/setup.py": ""}, "a[x] @ COPY/a ; y"},
		"a version that the code reads": {files{"f/pyproject.toml": "[project]\ndynamic = ['version']\ndependencies = ['a']\n[build-system]\n", "f/a.py": "import importlib.metadata"}, "."},

		"a stale lock":      {files{"f/pyproject.toml": project + "dependencies = ['b>1']\n", "f/uv.lock": root}, "uv.lock is out of date, as it lacks b"},
		"a later format":    {files{"f/pyproject.toml": project, "f/uv.lock": "version = 2"}, "version 2 of its format"},
		"a broken lock":     {files{"f/pyproject.toml": project, "f/uv.lock": "version = 1\n<<<<<<< HEAD"}, "uv.lock:2:"},
		"a source, no lock": {files{"f/pyproject.toml": needsA + "[tool.uv.sources]\na = {git = 'https://git.test/r'}\n"}, "run `uv lock`"},
		"a missing path":    {files{"f/pyproject.toml": needsA + "[tool.uv.sources]\na = {path = '../a'}\n"}, "cannot find a dependency"},
	} {
		source := newSource(t, "python", test.files)
		top := source.Dir
		source.Dir, source.Files = filepath.Join(top, "f"), []string{"a.py"}
		needs, err := readPythonNeeds(source)
		if err != nil {
			if !strings.Contains(err.Error(), test.want) || len(test.want) < 5 {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		got := strings.ReplaceAll(strings.Join(append(needs.requirements, needs.constraints...), "|"), fileURL(needs.copyOf(top)), "COPY")
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
