package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// python installs a project's dependencies, and runs the project itself from its source.
type python struct{}

const funcPython = "func-python==0.8.1"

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
	err = p.installOnce(source, venv, identity, func(needs *pythonNeeds) error {
		// Using this machine's pip saves the seconds that it takes to install another.
		if err := source.run(ctx, call{tool: pythonTool(), args: []string{"-I", "-m", "venv", "--without-pip", venv}}); err != nil {
			return err
		}
		if err := p.pip(ctx, needs, "--python", interpreter, "install"); err != nil {
			return err
		}
		packages, err := source.output(ctx, call{tool: tool{name: interpreter}, args: []string{"-I", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"}})
		if err != nil {
			return err
		}
		return needs.project.writeMetadata(packages)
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
	version, err := p.release(ctx, source)
	if err != nil {
		return nil, err
	}
	packages := source.work(folderOf(platform), "site-packages")
	err = p.installOnce(source, packages, version+" "+machine, func(needs *pythonNeeds) error {
		needs.source.Env = append(slices.Clip(source.Env), "FNPIPE_PIP_MACHINE="+machine)
		install := []string{"install", "--target", packages, "--no-compile", "--no-warn-conflicts"}
		err := p.pip(ctx, needs, append(install, wheelFlags(machine)...)...)
		switch {
		case err == nil || ctx.Err() != nil:
		case isNative(platform):
			fmt.Fprintln(source.Log, "Wheels alone did not do, so pip may now build packages from source. Those may differ between machines.")
			err = p.pip(ctx, needs, install...)
		default:
			err = fmt.Errorf("cannot build for %s unless every dependency has a wheel for it; build on a %s machine, or with --builder pack: %w", platform, platform, err)
		}
		if err != nil {
			return err
		}
		return errors.Join(refuseCompiled(packages, platform), removeLocalTraces(packages), needs.project.writeMetadata(packages))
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
	needs, err := readPythonNeeds(source)
	if err != nil {
		return nil, err
	}
	more, err := needs.stage(dir)
	if err != nil {
		return nil, err
	}
	own, _ := os.ReadFile(filepath.Join(dir, "requirements.txt"))
	lines := slices.Concat([]string{strings.TrimSpace(string(own))}, p.middleware(needs), more)
	if paths.Lexists(filepath.Join(dir, "constraints.txt")) {
		lines = append(lines, "-c constraints.txt")
	}
	if paths.Lexists(filepath.Join(dir, "pyproject.toml")) {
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

func (p python) Version(ctx context.Context, source Source) (string, error) {
	release, err := p.release(ctx, source)
	if err != nil {
		return "", err
	}
	needs, err := readPythonNeeds(source)
	if err != nil {
		return "", err
	}
	digest, err := needs.digest()
	return release + " " + digest, err
}

func (python) release(ctx context.Context, source Source) (string, error) {
	return source.output(ctx, call{tool: pythonTool(), args: []string{"-I", "-S", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"}})
}

// manifestText is for searching only.
func (python) manifestText(source Source) []byte {
	pyproject, _ := os.ReadFile(filepath.Join(source.Dir, "pyproject.toml"))
	requirements, _ := os.ReadFile(filepath.Join(source.Dir, "requirements.txt"))
	return slices.Concat(pyproject, []byte("\n"), requirements)
}

// installOnce fills a folder, unless it was last filled from the same manifests and packages, by the same Python.
func (python) installOnce(source Source, dir, interpreter string, install func(*pythonNeeds) error) error {
	needs, err := readPythonNeeds(source)
	if err != nil {
		return err
	}
	digest, err := needs.digest()
	if err != nil {
		return err
	}
	return source.once(dir, nil, []string{digest, interpreter, funcPython, string(source.File.Kind())}, func() error { return install(needs) })
}

// middleware is the requirement of func-python, unless the project has one of its own.
func (p python) middleware(needs *pythonNeeds) []string {
	source := needs.source
	if kind := source.File.Kind(); kind == funcyaml.KRM || kind == funcyaml.Composition || needs.lock.has("func-python") ||
		regexp.MustCompile(`(?im)^([^#\n]*["'])?func[-_.]python\s*[<>=~@]`).Match(p.manifestText(source)) {
		return nil
	}
	return []string{funcPython}
}

// pip runs pip with the project's requirements after the given arguments.
func (p python) pip(ctx context.Context, needs *pythonNeeds, args ...string) error {
	source, requirements := needs.source, append(p.middleware(needs), needs.requirements...)
	if paths.Lexists(filepath.Join(source.Dir, "requirements.txt")) {
		args = append(args, "-r", "requirements.txt")
	} else if len(requirements) == 0 {
		return nil
	}
	if paths.Lexists(filepath.Join(source.Dir, "constraints.txt")) {
		args = append(args, "-c", "constraints.txt")
	}
	pins, report := source.work("pins.txt"), source.work("report.json")
	args = append(args, "-c", pins)
	if needs.lock.file != "" {
		args = append(args, "--report", report)
	}
	if err := errors.Join(needs.copyAll(), writeFile(pins, []byte(strings.Join(needs.constraints, "\n")), 0o644)); err != nil {
		return err
	}
	err := source.run(ctx, call{
		tool: pythonTool(), dir: needs.copyOf(source.Dir),
		env:  []string{"PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_ROOT_USER_ACTION=ignore", "PIP_REQUIRE_VIRTUALENV=0", "PIP_USER=0", "SOURCE_DATE_EPOCH=315532800"},
		args: slices.Concat([]string{"-c", string(scaffold("python/run_pip.py"))}, args, []string{"--quiet", "--no-input", "--"}, requirements),
	})
	if err != nil && ctx.Err() == nil {
		if _, noPip := source.output(ctx, call{tool: pythonTool(), args: []string{"-c", "import pip"}}); noPip != nil {
			return errors.New("this Python has no pip: install it with `python3 -m ensurepip`, or as your system's python3-pip")
		}
		return fmt.Errorf("cannot install the dependencies: %w", err)
	}
	if err != nil || needs.lock.file == "" {
		return err
	}
	return needs.lock.checkReport(report)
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

// refuseCompiled finds a package that pip has compiled for this machine, as it does with a folder whatever the platform.
func refuseCompiled(packages string, platform v1.Platform) error {
	wheels, _ := fs.Glob(os.DirFS(packages), "*.dist-info/WHEEL")
	ownTag := regexp.MustCompile(`(?m)^Tag: .*-(linux_|macosx_|win)`)
	for _, wheel := range wheels {
		if text, _ := os.ReadFile(filepath.Join(packages, wheel)); !isNative(platform) && ownTag.Match(text) {
			return fmt.Errorf("cannot build for %s: %s was compiled for this machine; build on a %[1]s machine", platform, strings.TrimSuffix(wheel, ".dist-info/WHEEL"))
		}
	}
	return nil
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
