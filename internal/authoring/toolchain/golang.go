package toolchain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/shlex"
	"golang.org/x/mod/modfile"
)

// golang builds inside the function's own module, so that its replacements, vendor
// folder and workspace apply and its go.mod needs no change.
type golang struct{}

const goMainFolder = ".func/toolchain/main"

var goTool = tool{"go", "Go 1.21 or later from https://go.dev/dl"}

func (g golang) Host(ctx context.Context, source Source, address string) (*Command, error) {
	program := source.work("host", "function")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	// An image has no C library, and a package may work with cgo and fail without it.
	source.Env = append([]string{"CGO_ENABLED=0"}, source.Env...)
	target, err := writeGoMain(source, source.Dir, goMainFolder)
	if err != nil {
		return nil, err
	}
	if err := g.build(ctx, source, target, program, []string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}); err != nil {
		return nil, err
	}
	return &Command{Args: append([]string{program}, source.serverArgs(address)...), Env: listenEnv(address), Dir: source.Dir}, nil
}

func (g golang) Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error) {
	if slices.Contains(source.Env, "CGO_ENABLED=1") {
		return nil, errors.New("buildEnvs has CGO_ENABLED=1, but the host builder makes an image with no C library: use --builder pack")
	}
	target, err := writeGoMain(source, source.Dir, goMainFolder)
	if err != nil {
		return nil, err
	}
	own, err := source.output(ctx, call{tool: goTool, args: []string{"env", "GOFLAGS"}})
	if err != nil {
		return nil, err
	}
	// The last -ldflags wins, and one on the command line would win over the user's.
	env := []string{"GOFLAGS='-ldflags=-s -w' " + own, "CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + platform.Architecture}
	switch platform.Architecture {
	case "amd64":
		env = append(env, "GOAMD64="+cmp.Or(platform.Variant, "v1"))
	case "arm":
		env = append(env, "GOARM="+strings.TrimPrefix(cmp.Or(platform.Variant, "v7"), "v"))
	}
	overlay, err := writeOverlay(source, target)
	if err != nil {
		return nil, err
	}
	program := source.work(folderOf(platform), "function")
	if err := g.build(ctx, source, target, program, env, "-trimpath", "-overlay="+overlay); err != nil {
		return nil, err
	}
	assets, err := source.assets(platform, ".go", "f", "vendor", "go.mod", "go.sum")
	return &Program{Code: append([]Tree{{program, imageDir + "/f"}}, assets...), Entrypoint: []string{imageDir + "/f"}, WorkingDir: imageDir}, err
}

func (golang) Stage(_ context.Context, source Source, dir string) ([]string, error) {
	if module := source.moduleDir(); module != "" && module != source.Dir {
		return nil, fmt.Errorf("the function is part of the module in %s, and a builder image is given only the function's folder: use --builder host", module)
	}
	target, err := writeGoMain(source, dir, "fnpipe-main")
	if err != nil {
		return nil, err
	}
	// UBI's go-toolset builds only the root package, and starts /opt/app-root/gobinary.
	assemble := "#!/bin/sh\nset -e\ncd /tmp/src\ngo build -buildvcs=false -o /opt/app-root/gobinary " + target + "\n"
	return []string{"BP_GO_TARGETS=" + target}, writeDefault(filepath.Join(dir, ".s2i", "bin", "assemble"), assemble, 0o755)
}

func (golang) Version(ctx context.Context, source Source) (string, error) {
	out, err := source.output(ctx, call{tool: goTool, args: []string{"env", "GOVERSION", "GOWORK", "GOFLAGS", "GOEXPERIMENT", "GOARM64", "GOFIPS140"}})
	if err != nil {
		return "", err
	}
	// An enclosing module, a workspace or a replacement may bring in source from outside the project.
	if lines := strings.Split(out, "\n"); source.moduleDir() != source.Dir || len(lines) > 1 && lines[1] != "" && lines[1] != "off" {
		return "", nil
	}
	data, _ := os.ReadFile(filepath.Join(source.Dir, "go.mod"))
	module, err := modfile.Parse("go.mod", data, nil)
	if err != nil || slices.ContainsFunc(module.Replace, func(r *modfile.Replace) bool { return r.New.Version == "" && !filepath.IsLocal(r.New.Path) }) {
		return "", nil
	}
	return out, nil
}

// build also takes the variables by which a project of func gives flags to Paketo's buildpack.
func (golang) build(ctx context.Context, source Source, target, program string, env []string, flags ...string) error {
	own, err := shlex.Split(source.getenv("BP_GO_BUILD_FLAGS"))
	if err != nil {
		return fmt.Errorf("BP_GO_BUILD_FLAGS: %w", err)
	}
	if ldflags := source.getenv("BP_GO_BUILD_LDFLAGS"); ldflags != "" {
		own = append(own, "-ldflags="+ldflags)
	}
	return source.run(ctx, call{tool: goTool, env: env, args: slices.Concat([]string{"build", "-buildvcs=false"}, own, flags, []string{"-o", program, target})})
}

// writeOverlay keeps Go from compiling or embedding what the build leaves out, and gives the
// package target the time zones that an image lacks.
func writeOverlay(source Source, target string) (string, error) {
	kept := map[string]bool{}
	for _, name := range append([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, source.Files...) {
		kept[filepath.Join(source.Dir, filepath.FromSlash(name))] = true
	}
	hidden := map[string]string{}
	err := filepath.WalkDir(source.Dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission):
		case err != nil:
			return err
		case !entry.IsDir():
			if !kept[name] {
				hidden[name] = ""
			}
		case filepath.Dir(name) == source.Dir && slices.Contains([]string{".func", ".git", "vendor"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("cannot list the project: %w", err)
	}
	zones, overlay := source.work("zones.go.txt"), source.work("overlay.json")
	hidden[filepath.Join(source.Dir, target, "fnpipe_zones.go")] = zones
	data, _ := json.Marshal(map[string]any{"Replace": hidden})
	// tzdata does not import time, and cannot be linked without it.
	const importZones = "package main\n\nimport _ \"time\"\nimport _ \"time/tzdata\"\n"
	return overlay, errors.Join(writeFile(zones, []byte(importZones), 0o644), writeFile(overlay, data, 0o644))
}
