package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// python installs a project's dependencies, and runs the project itself from its source.
type python struct{}

const funcPython = "func-python==0.8.1"

var pythonManifests = []string{"pyproject.toml", "requirements.txt", "constraints.txt"}

func pythonTool() tool {
	const install = "Python 3.11 or later, with pip, from https://www.python.org/downloads"
	if runtime.GOOS == "windows" {
		return tool{"python", install}
	}
	return tool{"python3", install}
}

func (p python) Host(ctx context.Context, source Source, address string) (*Command, error) {
	if err := p.checkLayout(source); err != nil {
		return nil, err
	}
	venv, launcher := source.work("host", "venv"), source.work("launch.py")
	interpreter := filepath.Join(venv, "bin", "python")
	if runtime.GOOS == "windows" {
		interpreter = filepath.Join(venv, "Scripts", "python.exe")
	}
	identity, err := source.output(ctx, call{tool: pythonTool(), args: []string{"-I", "-S", "-c", "import sys; print(sys.version, sys.executable)"}})
	if err != nil {
		return nil, err
	}
	err = source.once(venv, p.inputs(source), []string{identity, funcPython, string(source.File.Kind())}, func() error {
		// Using this machine's pip saves the seconds that it takes to install another.
		if err := source.run(ctx, call{tool: pythonTool(), args: []string{"-I", "-m", "venv", "--without-pip", venv}}); err != nil {
			return err
		}
		return p.pip(ctx, source, "--python", interpreter, "install")
	})
	if err != nil {
		return nil, err
	}
	args := []string{interpreter, "-B", "-u", launcher, string(source.File.Kind()), source.Dir}
	return &Command{Args: append(args, source.serverArgs(address)...), Env: listenEnv(address), Dir: source.Dir},
		writeFile(launcher, scaffold("python/launch.py"), 0o644)
}

func (p python) Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error) {
	machine, ok := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "arm": "armv7l", "386": "i686", "ppc64le": "ppc64le", "s390x": "s390x"}[platform.Architecture]
	if !ok {
		return nil, fmt.Errorf("cannot build for %s: Python has no wheels for it", platform)
	}
	if err := p.checkLayout(source); err != nil {
		return nil, err
	}
	version, err := p.Version(ctx, source)
	if err != nil {
		return nil, err
	}
	packages := source.work(folderOf(platform), "site-packages")
	err = source.once(packages, p.inputs(source), []string{version, machine, funcPython, string(source.File.Kind())}, func() error {
		source.Env = append(slices.Clip(source.Env), "FNPIPE_PIP_MACHINE="+machine)
		install := []string{"install", "--target", packages, "--no-compile", "--no-warn-conflicts"}
		err := p.pip(ctx, source, append(install, wheelFlags(machine)...)...)
		switch {
		case err == nil || ctx.Err() != nil:
		case isNative(platform):
			fmt.Fprintln(source.Log, "Wheels alone did not do, so pip may now build packages from source. Those may differ between machines.")
			err = p.pip(ctx, source, install...)
		default:
			err = fmt.Errorf("cannot build for %s unless every dependency has a wheel for it; build on a %s machine, or with --builder pack: %w", platform, platform, err)
		}
		if err != nil {
			return err
		}
		return removeLocalTraces(packages)
	})
	if err != nil {
		return nil, err
	}

	code, launcher := source.work("code"), source.work("launch.py")
	return &Program{
		Base:         "docker.io/library/python:" + version + "-slim",
		Dependencies: []Tree{{packages, launcherDir + "/site-packages"}},
		Code:         []Tree{{code, imageDir}, {launcher, launcherDir + "/launch.py"}},
		Entrypoint:   []string{"python3", "-B", "-u", launcherDir + "/launch.py", string(source.File.Kind()), imageDir},
		WorkingDir:   imageDir,
	}, errors.Join(source.mirror(code, source.Files, ""), writeFile(launcher, scaffold("python/launch.py"), 0o644))
}

// checkLayout refuses a project that the launcher cannot load, which nothing else would notice until it starts.
func (p python) checkLayout(source Source) error {
	if slices.ContainsFunc(source.Files, func(name string) bool {
		top, _, _ := strings.Cut(strings.TrimPrefix(name, "src/"), "/")
		return top == "function" || top == "function.py"
	}) {
		return nil
	}
	if strings.Contains(string(p.manifestText(source)), "parliament") {
		return errors.New("the project has func's old layout, on parliament: move its code to a package `function` that exports new or handle")
	}
	return errors.New("the project has no package `function`, in its folder or in src, that .funcignore leaves")
}

// Stage describes the project in requirements.txt, which both kinds of builder install.
func (p python) Stage(_ context.Context, source Source, dir string) ([]string, error) {
	own, _ := os.ReadFile(filepath.Join(dir, "requirements.txt"))
	lines := append([]string{strings.TrimSpace(string(own))}, p.middleware(source)...)
	if exists(filepath.Join(dir, "constraints.txt")) {
		lines = append(lines, "-c constraints.txt")
	}
	if exists(filepath.Join(dir, "pyproject.toml")) {
		lines = append(lines, ".")
	}
	start := "python -u fnpipe_launch.py " + string(source.File.Kind()) + " ."
	// A direct process has no shell around it, so it gets arguments and signals.
	return []string{"BP_DIRECT_PROCESS=true"}, errors.Join(
		writeFile(filepath.Join(dir, "requirements.txt"), []byte(strings.TrimSpace(strings.Join(lines, "\n"))+"\n"), 0o644),
		writeFile(filepath.Join(dir, "fnpipe_launch.py"), scaffold("python/launch.py"), 0o644),
		writeDefault(filepath.Join(dir, "Procfile"), "web: "+start+"\n", 0o644),
		writeDefault(filepath.Join(dir, "app.sh"), "#!/bin/sh\nexec "+start+" \"$@\"\n", 0o755))
}

func (python) Version(ctx context.Context, source Source) (string, error) {
	return source.output(ctx, call{tool: pythonTool(), args: []string{"-I", "-S", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"}})
}

// manifestText is for searching only. Python reads the files.
func (python) manifestText(source Source) []byte {
	pyproject, _ := os.ReadFile(filepath.Join(source.Dir, "pyproject.toml"))
	requirements, _ := os.ReadFile(filepath.Join(source.Dir, "requirements.txt"))
	return slices.Concat(pyproject, []byte("\n"), requirements)
}

// inputs are the files that decide what is installed: all, if a manifest may refer to others.
func (p python) inputs(source Source) []string {
	if regexp.MustCompile(`(?m)^\s*(\.|-[rce]|--(requirement|constraint|editable)|dynamic.*dependencies)|file:|root:uri|\bpath\s*=`).Match(p.manifestText(source)) {
		return slices.Concat(pythonManifests, source.Files)
	}
	return pythonManifests
}

// middleware is the requirement of func-python, unless the project has one of its own.
func (p python) middleware(source Source) []string {
	if kind := source.File.Kind(); kind == funcyaml.KRM || kind == funcyaml.Composition ||
		regexp.MustCompile(`(?im)^([^#\n]*["'])?func[-_.]python\s*[<>=~@]`).Match(p.manifestText(source)) {
		return nil
	}
	return []string{funcPython}
}

// pip runs pip with the project's requirements after the given arguments.
func (p python) pip(ctx context.Context, source Source, args ...string) error {
	requirements := p.middleware(source)
	hasPyproject := exists(filepath.Join(source.Dir, "pyproject.toml"))
	hasRequirements := exists(filepath.Join(source.Dir, "requirements.txt"))
	if hasPyproject {
		listed, err := source.output(ctx, call{tool: pythonTool(), args: []string{"-I", "-c", string(scaffold("python/requirements.py"))}})
		if err != nil {
			return err
		}
		requirements = append(requirements, strings.FieldsFunc(listed, func(r rune) bool { return r == '\n' || r == '\r' })...)
	}
	if hasRequirements {
		args = append(args, "-r", "requirements.txt")
	} else if len(requirements) == 0 {
		return nil
	}
	if exists(filepath.Join(source.Dir, "constraints.txt")) {
		args = append(args, "-c", "constraints.txt")
	}
	// Building a local package leaves files in its folder, so pip is given a copy.
	dir := source.work("pip")
	files := slices.Concat(source.Files, slices.DeleteFunc(slices.Clone(pythonManifests), func(name string) bool {
		return !exists(filepath.Join(source.Dir, name))
	}))
	if err := source.mirror(dir, files, ""); err != nil {
		return err
	}
	err := source.run(ctx, call{
		tool: pythonTool(), dir: dir,
		env:  []string{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_ROOT_USER_ACTION=ignore", "PIP_REQUIRE_VIRTUALENV=0", "PIP_USER=0", "SOURCE_DATE_EPOCH=315532800"},
		args: slices.Concat([]string{"-c", string(scaffold("python/run_pip.py"))}, args, []string{"--quiet", "--no-input", "--"}, requirements),
	})
	if err != nil && ctx.Err() == nil {
		if _, noPip := source.output(ctx, call{tool: pythonTool(), args: []string{"-c", "import pip"}}); noPip != nil {
			return errors.New("this Python has no pip: install it with `python3 -m ensurepip`, or as your system's python3-pip")
		}
		return fmt.Errorf("cannot install the dependencies: %w", err)
	}
	return err
}

// wheelFlags make pip take only wheels that run on the base image, whatever this machine is.
func wheelFlags(machine string) []string {
	flags := []string{"--only-binary=:all:"}
	// Debian 12, the oldest system under a slim image, has glibc 2.36.
	for minor := 36; minor >= 5; minor-- {
		flags = append(flags, fmt.Sprintf("--platform=manylinux_2_%d_%s", minor, machine))
	}
	return append(flags, "--platform=manylinux2014_"+machine)
}

// removeLocalTraces removes what names a path of this machine: scripts, which begin
// with the interpreter's, the lines that hold their hashes, and where a package came from.
func removeLocalTraces(packages string) error {
	entries, err := os.ReadDir(packages)
	errs := []error{err, os.RemoveAll(filepath.Join(packages, "bin"))}
	for _, entry := range entries {
		record := filepath.Join(packages, entry.Name(), "RECORD")
		data, err := os.ReadFile(record)
		if err != nil || !strings.HasSuffix(entry.Name(), ".dist-info") {
			continue
		}
		lines := slices.DeleteFunc(strings.SplitAfter(string(data), "\n"), func(line string) bool {
			return strings.HasPrefix(line, "../") || strings.Contains(line, "/direct_url.json,")
		})
		errs = append(errs, writeFile(record, []byte(strings.Join(lines, "")), 0o644),
			os.RemoveAll(filepath.Join(packages, entry.Name(), "direct_url.json")))
	}
	return errors.Join(errs...)
}
