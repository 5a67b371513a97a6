package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/project"
)

// IsProject reports whether a folder has a func.yaml.
func IsProject(dir string) bool { return paths.IsFile(filepath.Join(dir, funcyaml.FileName)) }

// projectSource is a function's project on this machine.
type projectSource struct{ *project.Project }

func (s projectSource) id() string { return s.Name }

func (projectSource) digestKey() string { return executor.ModuleDigest }

func (s projectSource) resolve(_ context.Context, j *job) error {
	switch kind := s.Kind(); {
	case kind != funcyaml.KRM && kind != funcyaml.Composition:
		return fmt.Errorf("%s is invoked by %s, but a pipeline's step must be a krm or composition function", s.Name, kind)
	case s.Runtime == toolchain.KCL:
		return fmt.Errorf("%s is in KCL, which needs no install; name its folder as the source of a function-kcl step", s.Name)
	case !toolchain.Named(s.Runtime).Steps:
		return fmt.Errorf("only a function in go or python can be installed, and %s is in %s; build it, and name its image in the step", s.Name, s.Runtime)
	case j.Protocol != "" && string(j.Protocol) != string(kind):
		return fmt.Errorf("the %s of %s says that it is a %s function, not %s", funcyaml.FileName, s.Name, kind, j.Protocol)
	}
	j.Protocol = function.Protocol(s.Kind())
	j.record.Version, j.record.Source = cmp.Or(j.Version, localVersion), s.Dir
	return nil
}

func (s projectSource) fetch(ctx context.Context, j *job) (program string, err error) {
	source := toolchain.Source{Dir: s.Dir, File: &s.File, Offline: j.Offline}
	if source.Files, err = s.Files(); err != nil {
		return "", err
	}
	if source.Env, err = s.BuildEnv(); err != nil {
		return "", err
	}
	source.Env = append([]string{"CGO_ENABLED=0"}, source.Env...)
	files, err := s.ownFiles(source.Files)
	if err != nil {
		return "", err
	}
	sum, err := s.digest(files)
	if err = cmp.Or(err, j.checkDigest(s.Dir, sum)); err != nil {
		return "", err
	}
	tools, err := toolchain.For(s.Runtime)
	if err != nil {
		return "", err
	}
	j.Progress.Busy("building " + j.ID)
	command, err := tools.Host(ctx, source, "")
	if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", s.Dir, err)
	}
	if len(s.Run.Envs) > 0 {
		j.Progress.Printf("note: an installed function has a bare environment, without the run.envs of %s", funcyaml.FileName)
	}
	j.record.Verification = v1alpha1.LocalSource
	program = filepath.Join(j.staging, "program")
	if s.Runtime == "python" {
		return program, s.packPython(ctx, j, command, files, program)
	}
	return program, copyFile(command.Args[0], program)
}

func (s projectSource) digest(files []string) (string, error) {
	return dirhash.Hash1(files, func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(s.Dir, name)) })
}

// ownFiles leaves out func.yaml, which each deploy rewrites, and what Python makes on one machine.
// A link counts as its file, which must be in the project.
func (s projectSource) ownFiles(all []string) (files []string, err error) {
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, name := range all {
		if name == funcyaml.FileName || isPythonLitter(name) {
			continue
		}
		if info, err := root.Stat(name); err != nil || info.IsDir() {
			return nil, fmt.Errorf("%s is a link, but not to a file of the project; replace it, or list it in .funcignore", filepath.Join(s.Dir, name))
		}
		files = append(files, name)
	}
	return files, nil
}

func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o644|info.Mode()&0o111)
}
