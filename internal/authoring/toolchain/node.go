package toolchain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// node works on a copy of the project, so that npm and the compiler write only under .func.
type node struct {
	// compiled is set for TypeScript.
	compiled bool
}

var (
	nodeTool = tool{"node", "Node.js 20 or later from https://nodejs.org"}
	npmTool  = tool{"npm", "Node.js 20 or later, which has it, from https://nodejs.org"}
)

const nodeModules = "node_modules"

func (n node) Host(ctx context.Context, source Source, address string) (*Command, error) {
	dir, err := n.develop(ctx, source)
	if err != nil {
		return nil, err
	}
	program, err := nodeTool.find()
	if err != nil {
		return nil, err
	}
	launcher := source.work("launch.cjs")
	return &Command{Args: []string{program, launcher, n.entry()}, Env: listenEnv(address), Dir: dir},
		writeFile(launcher, scaffold("node/launch.cjs"), 0o644)
}

func (n node) Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error) {
	cpu, ok := map[string]string{"amd64": "x64", "arm64": "arm64", "arm": "arm", "ppc64le": "ppc64", "s390x": "s390x"}[platform.Architecture]
	if !ok {
		return nil, fmt.Errorf("cannot build for %s: Node.js has no image for it", platform)
	}
	if err := refuseOtherLock(source); err != nil {
		return nil, err
	}
	version, err := n.Version(ctx, source)
	if err != nil {
		return nil, err
	}
	installed := source.work(folderOf(platform), "install")
	flags := []string{"--omit=dev", "--os=linux", "--libc=glibc", "--cpu=" + cpu}
	if !isNative(platform) {
		flags = append(flags, "--ignore-scripts")
	}
	if err := n.install(ctx, source, installed, flags...); err != nil {
		return nil, err
	}
	modules := filepath.Join(installed, nodeModules)
	if !isNative(platform) {
		if err := refuseAddons(modules, platform); err != nil {
			return nil, err
		}
	}
	// This is npm's cache of the tree, and names the registry that this machine uses.
	if err := os.RemoveAll(filepath.Join(modules, ".package-lock.json")); err != nil {
		return nil, err
	}

	code, err := n.code(ctx, source)
	if err != nil {
		return nil, err
	}
	launcher := source.work("launch.cjs")
	major, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	return &Program{
		Base:         "docker.io/library/node:" + major + "-slim",
		Dependencies: []Tree{{modules, imageDir + "/" + nodeModules}},
		Code:         []Tree{{code, imageDir}, {launcher, launcherDir + "/launch.cjs"}},
		Entrypoint:   []string{"node", launcherDir + "/launch.cjs", n.entry()},
		Env:          []string{"NODE_ENV=production"},
		WorkingDir:   imageDir,
	}, writeFile(launcher, scaffold("node/launch.cjs"), 0o644)
}

// Stage adds no file: both kinds of builder run package.json's start script.
func (n node) Stage(context.Context, Source, string) ([]string, error) {
	if n.compiled {
		return []string{"BP_NODE_RUN_SCRIPTS=build"}, nil
	}
	return nil, nil
}

func (node) Version(ctx context.Context, source Source) (string, error) {
	return source.output(ctx, call{tool: nodeTool, args: []string{"--version"}})
}

func (n node) entry() string {
	if n.compiled {
		return "build/index.js"
	}
	return "index.js"
}

// develop returns a compiled copy of the project, with all its dependencies.
func (n node) develop(ctx context.Context, source Source) (string, error) {
	dir := source.work("host", "app")
	if err := n.install(ctx, source, dir, "--include=dev"); err != nil || !n.compiled {
		return dir, err
	}
	// The compiler's output is kept aside, since the next mirror removes it.
	compiled := source.work("compiled")
	err := source.once(compiled, source.Files, nil, func() error {
		if err := source.run(ctx, call{tool: npmTool, dir: dir, args: []string{"run", "--silent", "build"}}); err != nil {
			return err
		}
		return copyTree(dir, compiled, nodeModules, nodeModules+stampSuffix, ".npmrc")
	})
	if err != nil {
		return "", err
	}
	return dir, copyTree(compiled, dir)
}

// code returns a folder with what an image has besides dependencies. It leaves out
// .npmrc, which may hold a token.
func (n node) code(ctx context.Context, source Source) (string, error) {
	if n.compiled {
		_, err := n.develop(ctx, source)
		return source.work("compiled"), err
	}
	return source.work("code"), source.mirror(source.work("code"), source.without(".npmrc"), "")
}

// install brings a copy of the project up to date, and its dependencies if they changed.
func (n node) install(ctx context.Context, source Source, dir string, flags ...string) error {
	if err := checkPackageJSON(source.Dir); err != nil {
		return err
	}
	version, err := n.Version(ctx, source)
	if err != nil {
		return err
	}
	files := slices.Clone(source.Files)
	manifests := slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return !strings.HasSuffix(name, "/package.json") && !strings.HasSuffix(name, ".tgz")
	})
	args := []string{"install", "--no-package-lock"}
	if source.Refresh {
		args = append(args, "--prefer-online")
	}
	// npm needs these even if .funcignore keeps them out of the image.
	for _, name := range []string{"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc"} {
		if paths.Lexists(filepath.Join(source.Dir, name)) {
			files, manifests = append(files, name), append(manifests, name)
			if name == "package-lock.json" || name == "npm-shrinkwrap.json" {
				args = []string{"ci", "--prefer-offline"}
			}
		}
	}
	if err := source.mirror(dir, files, nodeModules); err != nil {
		return err
	}
	return source.once(filepath.Join(dir, nodeModules), manifests, append(flags, version), func() error {
		args = slices.Concat(args, flags, []string{"--no-audit", "--no-fund", "--no-update-notifier"})
		return source.run(ctx, call{tool: npmTool, dir: dir, args: args})
	})
}

type packageJSON struct {
	Name                  string
	Scripts, Dependencies map[string]string
}

func readPackageJSON(name string) (manifest packageJSON, err error) {
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &manifest)
	}
	return manifest, err
}

func checkPackageJSON(dir string) error {
	manifest, err := readPackageJSON(filepath.Join(dir, "package.json"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("the project has no package.json: make one with `npm init`, then run `npm install faas-js-runtime`")
	case err != nil:
		return fmt.Errorf("cannot read package.json: %w", err)
	case manifest.Dependencies["faas-js-runtime"] == "":
		return errors.New("package.json's dependencies lack faas-js-runtime, which serves the function: run `npm install faas-js-runtime`")
	}
	return nil
}

// refuseOtherLock keeps an image from having other releases than those that the project has locked.
func refuseOtherLock(source Source) error {
	if paths.Lexists(filepath.Join(source.Dir, "package-lock.json")) || paths.Lexists(filepath.Join(source.Dir, "npm-shrinkwrap.json")) {
		return nil
	}
	for _, lock := range []string{"yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"} {
		if slices.Contains(source.Files, lock) {
			return fmt.Errorf("npm installs the dependencies, and would not keep to %s: run `npm install --package-lock-only`, or list %[1]s in .funcignore to build without a lock", lock)
		}
	}
	return nil
}

// refuseAddons finds packages that compile or fetch code for the machine that installs them.
func refuseAddons(modules string, platform v1.Platform) error {
	return filepath.WalkDir(modules, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "package.json" {
			return err
		}
		manifest, _ := readPackageJSON(name)
		if manifest.Scripts["install"] == "" && !paths.Lexists(filepath.Join(filepath.Dir(name), "binding.gyp")) {
			return nil
		}
		return fmt.Errorf("cannot build for %s: the package %s has a native addon, which npm makes only for this machine; build on a %s machine, or with --builder pack", platform, manifest.Name, platform)
	})
}
