package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/filelock"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// Where an image has the function, and what loads it.
const (
	imageDir    = "/func"
	launcherDir = "/opt/func"
)

// checked refuses what no language can do, and lets one build at a time use a project's .func.
type checked struct{ language Toolchain }

func (c checked) Host(ctx context.Context, source Source, address string) (*Command, error) {
	if kind := source.File.Kind(); address == "" && (kind == funcyaml.HTTP || kind == funcyaml.CloudEvent) {
		return nil, fmt.Errorf("a function of kind %s needs an address to listen on", kind)
	}
	if address != "" {
		// Not every runtime resolves a name.
		resolved, err := net.ResolveTCPAddr("tcp", address)
		if err != nil {
			return nil, fmt.Errorf("cannot listen on %q, which must be HOST:PORT: %w", address, err)
		}
		if resolved.IP == nil {
			resolved.IP = net.IPv4zero
		}
		address = resolved.String()
	}
	held, err := source.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	return c.language.Host(ctx, source, address)
}

func (c checked) Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error) {
	if platform.OS != "linux" {
		return nil, fmt.Errorf("cannot build for %s: a function's image is for linux", platform)
	}
	held, err := source.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	return c.language.Assemble(ctx, source, platform)
}

func (c checked) Stage(ctx context.Context, source Source, dir string) ([]string, error) {
	if err := source.complete(); err != nil {
		return nil, err
	}
	if err := copyFiles(source.Dir, dir, source.Files); err != nil {
		return nil, err
	}
	return c.language.Stage(ctx, source, dir)
}

func (c checked) Version(ctx context.Context, source Source) (string, error) {
	if err := source.complete(); err != nil {
		return "", err
	}
	version, err := c.language.Version(ctx, source)
	if version == "" || err != nil {
		return "", err
	}
	return version + " " + scaffoldsDigest(), nil
}

func (s *Source) complete() (err error) {
	runtime := Named(s.File.Runtime)
	switch kind := s.File.Kind(); kind {
	case funcyaml.HTTP, funcyaml.CloudEvent:
	case funcyaml.KRM, funcyaml.Composition:
		if !runtime.Steps {
			return fmt.Errorf("a %s function is written in go or python, not %s", kind, s.File.Runtime)
		}
	default:
		return fmt.Errorf("func.yaml's invoke is %q, which is none of http, cloudevent, krm and composition", kind)
	}
	if runtime.leftovers != nil {
		s.Files = s.without(runtime.leftovers(s.Files)...)
	}
	s.Log = cmp.Or(s.Log, io.Discard)
	// Tools see the real path, and a flag that names it must agree with them.
	if s.Dir, err = paths.Real(s.Dir); err != nil {
		return err
	}
	if s.File.Runtime == "go" && s.inForeignWorkspace() {
		s.Env = append(slices.Clip(s.Env), "GOWORK=off")
	}
	return nil
}

func (s *Source) begin(ctx context.Context) (io.Closer, error) {
	if err := s.complete(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.work(), 0o755); err != nil {
		return nil, err
	}
	return filelock.Wait(ctx, s.work("lock"), filelock.Create, filelock.Exclusive, nil)
}

// work names a path in the toolchains' own folder, all of which can be made again.
func (s Source) work(parts ...string) string {
	return filepath.Join(cmp.Or(s.WorkDir, filepath.Join(s.Dir, ".func", "toolchain")), filepath.Join(parts...))
}

// serverArgs start a composition function on an address. With none, the caller adds its own.
func (s Source) serverArgs(address string) []string {
	if s.File.Kind() != funcyaml.Composition || address == "" {
		return nil
	}
	return []string{"--insecure", "--address=" + address}
}

// listenEnv tells the scaffolds and templates where to listen.
func listenEnv(address string) []string {
	if address == "" {
		return nil
	}
	return []string{"LISTEN_ADDRESS=" + address}
}

// isNative reports whether this machine runs the platform's programs.
func isNative(platform v1.Platform) bool {
	return platform.OS == runtime.GOOS && platform.Architecture == runtime.GOARCH
}

// folderOf names a platform's folder.
func folderOf(platform v1.Platform) string {
	return filepath.Base(platform.OS + "-" + platform.Architecture + platform.Variant)
}
