package install

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// describeVenv prints a virtual environment's packages, and the Python that it was made from.
const describeVenv = `import json, os, sys, sysconfig
print(json.dumps({
    "packages": sysconfig.get_path("purelib"),
    "path": os.path.realpath(sys._base_executable),
    "readPaths": sorted({os.path.join(sys.base_prefix, name) for name in ("lib", sys.platlibdir)}),
}))`

func isPythonLitter(name string) bool {
	return strings.HasSuffix(name, ".pyc") || strings.HasPrefix(name, ".venv/")
}

// packPython copies the function, its packages and its launcher to a folder that needs only an interpreter.
func (s projectSource) packPython(ctx context.Context, j *job, command *toolchain.Command, files []string, dir string) error {
	var venv struct {
		Packages string
		v1alpha1.Interpreter
	}
	out, err := process.Command(ctx, command.Args[0], "-I", "-c", describeVenv).Output()
	if err == nil {
		err = json.Unmarshal(out, &venv)
	}
	if err != nil {
		return fmt.Errorf("cannot ask %s where it is installed: %w", command.Args[0], err)
	}
	// The launcher looks for packages beside itself.
	if err := os.CopyFS(filepath.Join(dir, "site-packages"), os.DirFS(venv.Packages)); err != nil {
		return err
	}
	for _, name := range files {
		if err := copyFile(filepath.Join(s.Dir, name), filepath.Join(dir, "source", name)); err != nil {
			return err
		}
	}
	// -I and -S keep out the packages of the machine and of its user.
	j.record.Interpreter, j.record.Args = &venv.Interpreter, []string{"-I", "-S"}
	for _, arg := range command.Args[1:] {
		if arg == s.Dir {
			arg = "/source"
		} else if filepath.IsAbs(arg) {
			if err := copyFile(arg, filepath.Join(dir, filepath.Base(arg))); err != nil {
				return err
			}
			arg = "/" + filepath.Base(arg)
		}
		j.record.Args = append(j.record.Args, arg)
	}
	// The function cannot write its own bytecode. A file that does not compile may never be imported.
	_ = process.Command(ctx, venv.Path, "-I", "-S", "-m", "compileall", "-qq", "-j0", "--invalidation-mode=checked-hash", "-s", dir, dir).Run()
	return nil
}
