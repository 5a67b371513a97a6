package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// rust builds a copy of the project, which is a whole server.
type rust struct{}

var (
	cargoTool = tool{"cargo", "Rust from https://rustup.rs"}
	rustcTool = tool{"rustc", cargoTool.install}
)

func (r rust) Host(ctx context.Context, source Source, address string) (*Command, error) {
	dir, err := r.copy(source, "host")
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	if err := keepRustOn(host, dir, source); err != nil {
		return nil, err
	}
	program, err := r.build(ctx, source, dir, nil)
	return &Command{Args: []string{program}, Env: append(listenEnv(address), "PORT="+port), Dir: source.Dir}, err
}

func (r rust) Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error) {
	target, err := r.target(ctx, source, platform)
	if err != nil {
		return nil, err
	}
	dir, err := r.copy(source, folderOf(platform))
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir()
	flags := append(strings.Fields(source.getenv("RUSTFLAGS")),
		"--remap-path-prefix="+cmp.Or(source.getenv("CARGO_HOME"), filepath.Join(home, ".cargo"))+"=/cargo",
		"--remap-path-prefix="+source.work("target")+"=/target")
	build := func(source Source, linkage string) (string, error) {
		env := []string{"CARGO_INCREMENTAL=0", "CARGO_ENCODED_RUSTFLAGS=" + strings.Join(append(flags, "-Ctarget-feature="+linkage), "\x1f")}
		return r.build(ctx, source, dir, env, "--release", "--target", target)
	}

	var base string
	var log process.Log
	watched := source
	watched.Log = io.MultiWriter(source.Log, &log)
	program, err := build(watched, "+crt-static")
	if err != nil && strings.Contains(log.String(), "error: linking with") {
		if !isNative(platform) {
			return nil, fmt.Errorf("cannot build for %s: name a linker for it in CARGO_TARGET_%s_LINKER: %w", platform, strings.ToUpper(strings.ReplaceAll(target, "-", "_")), err)
		}
		fmt.Fprintln(source.Log, "The function cannot be linked statically, so it will need the base image's libraries.")
		base = "gcr.io/distroless/cc-debian13"
		program, err = build(source, "-crt-static")
	} else if err != nil && source.Log == io.Discard {
		err = fmt.Errorf("%w%s", err, log.Ending())
	}
	if err != nil {
		return nil, err
	}
	assets, err := source.assets(platform, ".rs", "f", "vendor", ".cargo", "Cargo.toml", "Cargo.lock")
	return &Program{Base: base, Code: append([]Tree{{program, imageDir + "/f"}}, assets...), Entrypoint: []string{imageDir + "/f"}, WorkingDir: imageDir}, err
}

func (rust) Stage(context.Context, Source, string) ([]string, error) {
	return []string{"BP_RUSTUP_ENABLED=true"}, nil
}

func (rust) Version(ctx context.Context, source Source) (string, error) {
	version, err := source.output(ctx, call{tool: rustcTool, args: []string{"--version"}})
	return version + " " + source.getenv("RUSTFLAGS"), err
}

// target prefers musl, which is made to be linked statically.
func (rust) target(ctx context.Context, source Source, platform v1.Platform) (string, error) {
	cpu, ok := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "arm": "armv7", "386": "i686", "ppc64le": "powerpc64le", "s390x": "s390x"}[platform.Architecture]
	if !ok {
		return "", fmt.Errorf("cannot build for %s: no target of Rust is known for it", platform)
	}
	sysroot, err := source.output(ctx, call{tool: rustcTool, args: []string{"--print", "sysroot"}})
	if err != nil {
		return "", err
	}
	abi := map[string]string{"arm": "eabihf"}[platform.Architecture]
	targets := []string{cpu + "-unknown-linux-musl" + abi, cpu + "-unknown-linux-gnu" + abi}
	for _, target := range targets {
		if paths.Lexists(filepath.Join(sysroot, "lib", "rustlib", target)) {
			return target, nil
		}
	}
	return "", fmt.Errorf("cannot build for %s: install Rust's target with `rustup target add %s`, and a linker for it", platform, targets[0])
}

func (rust) copy(source Source, folder string) (string, error) {
	if !paths.Lexists(filepath.Join(source.Dir, "Cargo.toml")) {
		return "", errors.New("the project has no Cargo.toml: make one with `cargo init`")
	}
	dir := source.work(folder, "crate")
	return dir, source.mirror(dir, source.Files, "")
}

// build overrides CARGO_TARGET_DIR. Every project's crate is called function, and in a
// shared folder cargo would take one for another.
func (rust) build(ctx context.Context, source Source, dir string, env []string, flags ...string) (string, error) {
	messages, err := source.output(ctx, call{
		tool: cargoTool, dir: dir, env: env,
		args: append([]string{"build", "--message-format=json-render-diagnostics", "--target-dir", source.work("target")}, flags...),
	})
	if err != nil {
		return "", err
	}
	var programs []string
	for line := range strings.Lines(messages) {
		var message struct{ Executable string }
		if json.Unmarshal([]byte(line), &message) == nil && message.Executable != "" {
			programs = append(programs, message.Executable)
		}
	}
	if len(programs) > 1 {
		programs = slices.DeleteFunc(programs, func(name string) bool { return strings.TrimSuffix(filepath.Base(name), ".exe") != "function" })
	}
	if len(programs) != 1 {
		return "", errors.New("the crate must build one program, or one that is called function")
	}
	return programs[0], nil
}

// keepRustOn makes the copy in dir listen on host. func's templates have every
// interface written into main.rs, and read only PORT.
func keepRustOn(host, dir string, source Source) error {
	everywhere := regexp.MustCompile(`(\.bind\(\(\s*)"0\.0\.0\.0"`)
	var kept bool
	for _, name := range source.Files {
		if !strings.HasSuffix(name, ".rs") {
			continue
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		kept = kept || bytes.Contains(text, []byte("LISTEN_ADDRESS"))
		if everywhere.Match(text) {
			kept = true
			if err := writeFile(path, everywhere.ReplaceAll(text, []byte(`${1}"`+host+`"`)), 0o644); err != nil {
				return err
			}
		}
	}
	if !kept && !net.ParseIP(host).IsUnspecified() {
		return fmt.Errorf("cannot keep the function on %s: make it listen where the variable LISTEN_ADDRESS says, or run it with --container", host)
	}
	return nil
}
