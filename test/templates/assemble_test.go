//go:build templates && linux

package templates_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
)

var (
	native  = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}
	foreign = v1.Platform{OS: "linux", Architecture: map[bool]string{true: "arm64", false: "amd64"}[runtime.GOARCH == "amd64"]}
)

// assembled is a program laid out under root, as in its image.
type assembled struct {
	*toolchain.Program
	root string
	sums map[string]string
}

func assemble(t *testing.T, dir string, platform v1.Platform) assembled {
	t.Helper()
	language, source := open(t, dir)
	return assembleSource(t, language, source, platform)
}

func assembleSource(t *testing.T, language toolchain.Toolchain, source toolchain.Source, platform v1.Platform) assembled {
	t.Helper()
	program, err := language.Assemble(t.Context(), source, platform)
	check(t, err)
	result := assembled{program, t.TempDir(), map[string]string{}}
	for _, tree := range slices.Concat(program.Dependencies, program.Code) {
		check(t, filepath.WalkDir(tree.From, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			inImage := tree.To + name[len(tree.From):]
			check(t, os.MkdirAll(filepath.Dir(result.root+inImage), 0o755))
			data, err := os.ReadFile(name)
			if bytes.Contains(data, []byte(source.Dir)) {
				t.Errorf("%s names the project's folder", inImage)
			}
			result.sums[inImage] = fmt.Sprintf("%x", sha256.Sum256(data))
			check(t, err)
			return os.WriteFile(result.root+inImage, data, 0o755)
		}))
	}
	return result
}

// assembleTwice also assembles a twin, which was made later and in another folder.
func assembleTwice(t *testing.T, dir, twin string) assembled {
	t.Helper()
	first, second := assemble(t, dir, native), assemble(t, twin, native)
	// Quarkus generates other classes in every build.
	const generated = "/func/quarkus/generated-bytecode.jar"
	delete(first.sums, generated)
	delete(second.sums, generated)
	if diff := cmp.Diff(first.sums, second.sums); diff != "" {
		t.Errorf("the same source gave other bytes:\n%s", diff)
	}
	for name := range first.sums {
		for _, unwanted := range []string{".pyc", "/node_modules/typescript/", "/pytest/", "junit"} {
			if strings.Contains(name, unwanted) {
				t.Errorf("%s is in the image", name)
			}
		}
	}
	return first
}

// command starts the program outside its image, with its paths moved under root.
func (a assembled) command(args ...string) *toolchain.Command {
	command := &toolchain.Command{Dir: a.root + a.WorkingDir, Env: slices.Clone(a.Env)}
	for _, arg := range a.Entrypoint {
		if strings.HasPrefix(arg, "/") {
			arg = a.root + arg
		}
		command.Args = append(command.Args, arg)
		if arg == "python3" {
			// This machine's packages must not stand in for missing ones.
			command.Args = append(command.Args, "-S")
		}
	}
	command.Args = append(command.Args, args...)
	return command
}

func (a assembled) serve(t *testing.T) *server {
	t.Helper()
	address := freeAddress(t)
	_, port, _ := strings.Cut(address, ":")
	command := a.command()
	command.Env = append(command.Env, "LISTEN_ADDRESS="+address,
		"QUARKUS_HTTP_HOST=127.0.0.1", "QUARKUS_HTTP_PORT="+port, "SERVER_ADDRESS=127.0.0.1", "SERVER_PORT="+port)
	return start(t, command, address)
}
