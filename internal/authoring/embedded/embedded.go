// Package embedded builds the functions in Go and Python that a step names by their
// folder, such as those that a Crossplane project has the source of.
package embedded

import (
	"context"
	"crypto/sha256"
	_ "embed" // for serve.py
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
	"github.com/fnpipe/fnpipe/progress"
	"github.com/fnpipe/fnpipe/resource"
)

//go:embed serve.py
var servePython []byte

// Builder makes programs of a project's functions in Go and Python. It writes nothing
// into the project, whose own tool would pack, or refuse, what it found there.
type Builder struct {
	// CacheDir keeps what is built, for the next run.
	CacheDir string
	Offline  bool
	Progress progress.Reporter
}

// Build returns the command of the function in a folder with no func.yaml. It runs in the current folder.
func (b Builder) Build(ctx context.Context, folder string) (*toolchain.Command, error) {
	own, err := b.folderFor(folder)
	if err != nil {
		return nil, err
	}
	source, args, err := sourceOf(folder, own)
	if err != nil {
		return nil, err
	}
	command, err := b.BuildSource(ctx, folder, source)
	if err != nil {
		return nil, err
	}
	return &toolchain.Command{Args: append(command.Args, args...), Env: command.Env}, nil
}

// BuildSource returns the command of the function in a folder, whose source the caller has read.
func (b Builder) BuildSource(ctx context.Context, folder string, source toolchain.Source) (*toolchain.Command, error) {
	own, err := b.folderFor(folder)
	if err != nil {
		return nil, err
	}
	tools, err := toolchain.For(source.File.Runtime)
	if err != nil {
		return nil, err
	}
	source.WorkDir, source.Offline = filepath.Join(own, "toolchain"), b.Offline
	source.Env = append([]string{"CGO_ENABLED=0"}, source.Env...)
	stamp := stampOf(ctx, tools, source, filepath.Join(own, "stamp.json"))
	if command := stamp.built(); command != nil {
		return command, nil
	}
	progress.OrSilent(b.Progress).Busy("building " + folder)
	command, err := tools.Host(ctx, source, "")
	if err != nil {
		return nil, fmt.Errorf("cannot build %s: %w", folder, err)
	}
	return command, stamp.save(command)
}

// folderFor returns the part of the cache that is one function's own.
func (b Builder) folderFor(folder string) (string, error) {
	if b.CacheDir == "" {
		return "", errors.New("there is no cache folder to build in; set $XDG_CACHE_HOME")
	}
	dir, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(dir))
	own := filepath.Join(b.CacheDir, "projects", fmt.Sprintf("%s-%x", filepath.Base(dir), sum[:8]))
	if paths.Exists(filepath.Join(own, originFile)) {
		return own, nil
	}
	removeOrphans(filepath.Dir(own))
	if err := os.MkdirAll(own, 0o755); err != nil {
		return "", err
	}
	return own, filetx.WriteFile(filepath.Join(own, originFile), []byte(dir))
}

// originFile has the path of the folder that a build is of.
const originFile = "origin"

// removeOrphans removes the builds of folders that are gone, as a temporary checkout soon is.
func removeOrphans(builds string) {
	entries, _ := os.ReadDir(builds)
	for _, entry := range entries {
		origin, err := os.ReadFile(filepath.Join(builds, entry.Name(), originFile))
		if _, gone := os.Stat(string(origin)); err == nil && errors.Is(gone, fs.ErrNotExist) {
			_ = os.RemoveAll(filepath.Join(builds, entry.Name())) // or else it only takes room
		}
	}
}

// sourceOf also returns the arguments that the program needs.
func sourceOf(folder, own string) (source toolchain.Source, args []string, err error) {
	dir, err := filepath.Abs(folder)
	if err != nil {
		return source, nil, err
	}
	source = toolchain.Source{Dir: dir, File: &funcyaml.File{Runtime: "python", Invoke: funcyaml.Composition}}
	written, err := xproject.LanguageOf(dir)
	if err != nil {
		return source, nil, err
	}
	switch models := xproject.ModelsFolder(dir, written); {
	case written == xproject.Go:
		source.File.Runtime = "go"
	case written == xproject.PythonScript:
		source.Dir, args = filepath.Join(own, "server"), []string{dir}
		err = writeServer(source.Dir, dir)
	case models != "":
		// They are installed with the dependencies, which must be done again when they change.
		source.Outside, err = dirhash.HashDir(models, "", dirhash.Hash1)
	}
	if err == nil {
		source.Files, err = xproject.SourceFiles(source.Dir)
	}
	return source, args, err
}

// writeServer writes a program that serves a script's compose, with the script's requirements.
func writeServer(dir, scriptDir string) error {
	requirements, err := resource.ReadText(filepath.Join(scriptDir, "requirements.txt"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const sdk = "crossplane-function-sdk-python"
	if !strings.Contains(requirements, sdk) {
		requirements += "\n" + sdk + "\n"
	}
	return errors.Join(
		os.MkdirAll(filepath.Join(dir, "function"), 0o755),
		filetx.WriteFile(filepath.Join(dir, "requirements.txt"), []byte(requirements)),
		filetx.WriteFile(filepath.Join(dir, "function", "main.py"), servePython))
}
