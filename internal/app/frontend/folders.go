package frontend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/binary"
	"github.com/fnpipe/fnpipe/executor/sandbox"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/authoring/embedded"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/base/once"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// folders builds the functions that steps name by their folder, each once for all the steps of a plan.
type folders struct {
	options  *Options
	out      Console
	programs once.Map[string, binary.Command]
	images   once.Map[string, builtImage]
}

type builtImage struct {
	v1.Image
	env []string
}

func (o *Options) folders(out Console) *folders { return &folders{options: o, out: out} }

// program is a [binary.Executor.OpenFolder].
func (f *folders) program(req executor.Request) (binary.Folder, error) {
	dir := req.Function.Folder
	p, err := f.open(dir)
	folder := binary.Folder{Build: func(ctx context.Context) (binary.Command, error) {
		return f.programs.Get(dir, func() (binary.Command, error) { return f.buildProgram(ctx, dir, p) })
	}}
	if err == nil {
		folder.Protocol = function.Protocol(p.Kind())
	} else if errors.Is(err, project.ErrNoProject) {
		folder.Protocol, err = bareProtocol(dir, req.Protocol)
	}
	return folder, err
}

// buildProgram takes a nil project for a folder with no func.yaml.
func (f *folders) buildProgram(ctx context.Context, dir string, p *project.Project) (binary.Command, error) {
	builder := embedded.Builder{CacheDir: xdg.CacheDir(), Offline: f.options.Offline, Progress: f.out}
	if p == nil {
		command, err := builder.Build(ctx, dir)
		if err != nil {
			return binary.Command{}, err
		}
		return binary.Command(*command), nil
	}
	files, filesErr := p.Files()
	buildEnv, buildErr := p.BuildEnv()
	env, envErr := p.LocalEnv(f.out)
	if err := errors.Join(filesErr, buildErr, envErr); err != nil {
		return binary.Command{}, err
	}
	command, err := builder.BuildSource(ctx, dir, toolchain.Source{Dir: p.Dir, File: &p.File, Files: files, Env: buildEnv})
	if err != nil {
		return binary.Command{}, err
	}
	return binary.Command{Args: command.Args, Env: append(env, command.Env...), Dir: command.Dir}, nil
}

// image is a [sandbox.Executor.OpenFolder].
func (f *folders) image(req executor.Request) (sandbox.Folder, error) {
	if !f.options.AllowExec {
		return sandbox.Folder{}, binary.ErrFolderNotAllowed
	}
	p, err := f.open(req.Function.Folder)
	if errors.Is(err, project.ErrNoProject) {
		return sandbox.Folder{}, executor.Unconcerned("only a folder with a " + funcyaml.FileName + " has an image")
	} else if err != nil {
		return sandbox.Folder{}, err
	}
	return sandbox.Folder{Protocol: function.Protocol(p.Kind()), Build: func(ctx context.Context) (v1.Image, []string, error) {
		built, err := f.images.Get(p.Dir, func() (builtImage, error) { return f.buildImage(ctx, p) })
		return built.Image, built.env, err
	}}, nil
}

func (f *folders) buildImage(ctx context.Context, p *project.Project) (builtImage, error) {
	env, envErr := p.LocalEnv(f.out)
	access, accessErr := f.options.Registry.Client()
	if err := errors.Join(envErr, accessErr); err != nil {
		return builtImage{}, err
	}
	f.out.Busy("building the image of " + p.Name)
	built, err := lifecycle.Build(ctx, p, lifecycle.BuildOptions{Access: access, Offline: f.options.Offline})
	if err != nil {
		return builtImage{}, err
	}
	return builtImage{built.Images[0], env}, nil
}

// open opens a project that a pipeline can run.
func (f *folders) open(dir string) (*project.Project, error) {
	if admit := f.options.AdmitFolder; admit != nil {
		if err := admit(dir); err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no folder %s", dir)
	}
	p, err := project.Open(dir)
	if err != nil {
		return nil, err
	}
	if kind := p.Kind(); kind != funcyaml.KRM && kind != funcyaml.Composition {
		return nil, fmt.Errorf("%s is invoked by %s, but a pipeline's step must be a krm or composition function", p.Name, kind)
	}
	_, err = toolchain.For(p.Runtime)
	return p, err
}

// bareProtocol returns that of a folder with no func.yaml, which is the step's own unless its layout tells.
func bareProtocol(dir string, wanted function.Protocol) (function.Protocol, error) {
	switch written, err := xproject.LanguageOf(dir); {
	case err == nil && written == xproject.PythonScript:
		return function.ProtocolComposition, nil
	case err == nil && (written == xproject.Go || written == xproject.Python):
		return wanted, nil
	default:
		return "", fmt.Errorf("%s is no function's project in Go or Python: it has no %s, go.mod, main.py, or pyproject.toml beside a folder function", dir, funcyaml.FileName)
	}
}
