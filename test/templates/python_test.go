//go:build templates && linux

package templates_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
)

// backend builds the package lib, and needs no download.
const backend = `import zipfile
def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(folder + "/lib-1-py3-none-any.whl", "w") as wheel:
        wheel.write("lib.py")
        wheel.writestr("lib-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: lib\nVersion: 1\nRequires-Dist: dep\n")
        wheel.writestr("lib-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("lib-1.dist-info/RECORD", "")
    return "lib-1-py3-none-any.whl"
`

// pythonWorld has the project f, which needs lib from the folder beside it, which needs dep from the folder wheels.
type pythonWorld struct {
	*testing.T
	top string
}

func newPythonWorld(t *testing.T, manifest string) pythonWorld {
	t.Parallel()
	need(t, "python3")
	w := pythonWorld{t, t.TempDir()}
	write(t, w.top, "f/func.yaml", "specVersion: 0.36.0\nname: f\nruntime: python\ninvoke: krm\n"+
		"build: {buildEnvs: [{name: PIP_NO_INDEX, value: '1'}, {name: PIP_FIND_LINKS, value: "+filepath.Join(w.top, "wheels")+"}]}\n")
	write(t, w.top, "f/pyproject.toml", "[project]\nname = 'My.Function'\nversion = '7.0'\n"+manifest)
	write(t, w.top, "f/function/main.py", "import lib\nfrom importlib.metadata import version\ndef cli(): print(version('my-function'), lib.WORD, version('dep'))\n")
	write(t, w.top, "lib/pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n")
	write(t, w.top, "lib/backend.py", backend)
	write(t, w.top, "lib/lib.py", "WORD = 'one'")
	return w
}

// release publishes dep, and returns its hash.
func (w pythonWorld) release(version string) string {
	var data bytes.Buffer
	wheel := zip.NewWriter(&data)
	for name, text := range map[string]string{
		"METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: " + version + "\n", "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "RECORD": "",
	} {
		file, err := wheel.Create("dep-" + version + ".dist-info/" + name)
		check(w.T, err)
		fmt.Fprint(file, text)
	}
	check(w.T, wheel.Close())
	write(w.T, w.top, "wheels/dep-"+version+"-py3-none-any.whl", data.String())
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data.Bytes()))
}

func (w pythonWorld) open() (toolchain.Toolchain, toolchain.Source) {
	language, source := open(w.T, filepath.Join(w.top, "f"))
	for _, env := range source.File.Build.BuildEnvs {
		source.Env = append(source.Env, env.Name+"="+env.Value)
	}
	return language, source
}

func (w pythonWorld) prints(command *toolchain.Command, want string) {
	w.Helper()
	if out, err := exec.Command(command.Args[0], command.Args[1:]...).CombinedOutput(); err != nil || string(out) != want+"\n" {
		w.Errorf("got %q, %v; want %s", out, err, want)
	}
}

func (w pythonWorld) imagePrints(want string) {
	w.Helper()
	language, source := w.open()
	w.prints(assembleSource(w.T, language, source, native).command(), want)
}

func TestPythonKeepsToUVLock(t *testing.T) {
	w := newPythonWorld(t, "dependencies = ['lib']\n[tool.uv.sources]\nlib = {path = '../lib', editable = true}\n")
	lock := `version = 1
[[package]]
name = "my-function"
source = { virtual = "." }
dependencies = [{ name = "lib" }]
[[package]]
name = "lib"
source = { editable = "../lib" }
dependencies = [{ name = "dep" }]
[[package]]
name = "dep"
version = "1"
source = { registry = "https://pypi.org/simple" }
wheels = [{ hash = "%s" }]
`
	write(t, w.top, "f/uv.lock", fmt.Sprintf(lock, w.release("1")))
	other := w.release("2")
	w.imagePrints("7.0 one 1")
	language, source := w.open()
	command, err := language.Host(t.Context(), source, "")
	check(t, err)
	w.prints(command, "7.0 one 1")

	write(t, w.top, "f/uv.lock", fmt.Sprintf(lock, other))
	if _, err := language.Host(t.Context(), source, ""); err == nil || !strings.Contains(err.Error(), "uv.lock does not list") {
		t.Errorf("with a wheel that the lock does not have: %v", err)
	}
}

func TestPythonFollowsItsDependencies(t *testing.T) {
	w := newPythonWorld(t, "")
	write(t, w.top, "f/requirements.txt", "-e ../lib  # ours\r\n")
	w.release("1")
	w.imagePrints("7.0 one 1")
	language, source := w.open()
	w.release("2")
	w.imagePrints("7.0 one 1")
	run(t, source.Dir, append(fnpipe(t, t.TempDir()), "build", "--force-build", "--base-image", "scratch")...)
	w.imagePrints("7.0 one 2")

	before, err := language.Version(t.Context(), source)
	check(t, err)
	write(t, w.top, "lib/lib.py", "WORD = 'two'")
	if after, _ := language.Version(t.Context(), source); after == before {
		t.Error("a build would be skipped after an edit of a dependency")
	}
	w.imagePrints("7.0 two 2")
}
