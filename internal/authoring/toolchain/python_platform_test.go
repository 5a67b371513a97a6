package toolchain

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func emptyWheel(t *testing.T, name, metadata string) string {
	t.Helper()
	var archive bytes.Buffer
	w, info := zip.NewWriter(&archive), name+"-1.dist-info/"
	check(t, w.AddFS(fstest.MapFS{
		name + ".py":      {},
		info + "RECORD":   {},
		info + "WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		info + "METADATA": {Data: fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: 1\n%s", name, metadata)},
	}))
	check(t, w.Close())
	return archive.String()
}

func TestPythonJudgesMarkersForTheImage(t *testing.T) {
	if exec.Command("python3", "-c", "import pip").Run() != nil && os.Getenv("CI") == "" {
		t.Skip("there is no pip")
	}
	source := newSource(t, "python", map[string]string{
		"function.py":      "",
		"requirements.txt": "top\nforeign; platform_machine == 's390x'\nabsent; platform_machine != 's390x' or sys_platform != 'linux'\n",
	})
	wheels := t.TempDir()
	for name, metadata := range map[string]string{
		"top":     "Requires-Dist: below; platform_machine == 's390x'\nRequires-Dist: absent; platform_machine != 's390x'\n",
		"foreign": "", "below": "", "absent": "",
	} {
		writeAll(t, wheels, map[string]string{name + "-1-py3-none-any.whl": emptyWheel(t, name, metadata)})
	}
	source.File.Invoke, source.Log, source.Env = "krm", io.Discard, []string{"PIP_NO_INDEX=1", "PIP_FIND_LINKS=" + wheels}
	program, err := languageOf(t, source).Assemble(t.Context(), source, v1.Platform{OS: "linux", Architecture: "s390x"})
	check(t, err)
	installed := listFiles(t, program.Dependencies[0].From)
	for name, want := range map[string]bool{"foreign.py": true, "below.py": true, "absent.py": false} {
		if strings.Contains(installed, name) != want {
			t.Errorf("%s: want %t, and got %s", name, want, installed)
		}
	}
}
