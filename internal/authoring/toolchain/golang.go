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
	"golang.org/x/mod/modfile"
)

// golang builds inside the function's own module, so that its replacements, vendor
// folder and workspace apply and its go.mod needs no change.
type golang struct{}

var goTool = tool{"go", "Go 1.21 or later from https://go.dev/dl"}

func (g golang) Host(ctx context.Context, source Source, address string) (*Command, error) {
	program := source.work("host", "function")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := g.build(ctx, source, program, []string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}); err != nil {
		return nil, err
	}
	return &Command{Args: append([]string{program}, source.serverArgs(address)...), Env: listenEnv(address), Dir: source.Dir}, nil
}

func (g golang) Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error) {
	env := []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + platform.Architecture}
	switch platform.Architecture {
	case "amd64":
		env = append(env, "GOAMD64="+cmp.Or(platform.Variant, "v1"))
	case "arm":
		env = append(env, "GOARM="+strings.TrimPrefix(cmp.Or(platform.Variant, "v7"), "v"))
	}
	overlay, err := hideIgnored(source)
	if err != nil {
		return nil, err
	}
	program := source.work(folderOf(platform), "function")
	if err := g.build(ctx, source, program, env, "-trimpath", "-ldflags=-s -w", "-overlay="+overlay); err != nil {
		return nil, err
	}
	code := []Tree{{program, imageDir + "/f"}}
	// As in func, the function finds its templates and other files in its working folder.
	assets := slices.DeleteFunc(source.without("f", "vendor", "go.mod", "go.sum", "func.yaml", ".gitignore", ".funcignore"), func(name string) bool {
		return strings.HasSuffix(name, ".go")
	})
	if len(assets) > 0 {
		dir := source.work(folderOf(platform), "assets")
		if err := source.mirror(dir, assets, ""); err != nil {
			return nil, err
		}
		code = append(code, Tree{dir, imageDir})
	}
	return &Program{Code: code, Entrypoint: []string{imageDir + "/f"}, WorkingDir: imageDir}, nil
}

func (golang) Stage(_ context.Context, source Source, dir string) ([]string, error) {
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
	// A workspace or a replacement may bring in source from outside the project.
	if lines := strings.Split(out, "\n"); len(lines) > 1 && lines[1] != "" && lines[1] != "off" {
		return "", nil
	}
	data, _ := os.ReadFile(filepath.Join(source.Dir, "go.mod"))
	module, err := modfile.Parse("go.mod", data, nil)
	if err != nil || slices.ContainsFunc(module.Replace, func(r *modfile.Replace) bool { return r.New.Version == "" && !filepath.IsLocal(r.New.Path) }) {
		return "", nil
	}
	return out, nil
}

func (golang) build(ctx context.Context, source Source, program string, env []string, flags ...string) error {
	target, err := writeGoMain(source, source.Dir, ".func/toolchain/main")
	if err != nil {
		return err
	}
	return source.run(ctx, call{tool: goTool, env: env, args: slices.Concat([]string{"build", "-buildvcs=false", "-o", program}, flags, []string{target})})
}

// hideIgnored writes an overlay in which Go neither compiles nor embeds what the build leaves out.
func hideIgnored(source Source) (string, error) {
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
	data, _ := json.Marshal(map[string]any{"Replace": hidden})
	return source.work("overlay.json"), writeFile(source.work("overlay.json"), data, 0o644)
}
