package remotestep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/lifecycle"
)

// splitBuilder is a builder in three steps. The one that runs the project's code has no credentials.
type splitBuilder struct {
	prepare func(ctx context.Context, req build.Request, name string, builder v1.Image, config v1.Config) error
	build   func(context.Context, *job) error
	result  func(context.Context, build.Request) (v1.Image, error)
}

func (j *job) split() (splitBuilder, bool) {
	b, found := map[string]splitBuilder{
		builderimage.Pack: {preparePack, buildPack, packResult},
		builderimage.S2I:  {prepareS2I, buildS2I, s2iResult},
	}[j.Args.Get(tekton.ArgBuilder)]
	return b, found
}

func nodePlatform() v1.Platform { return v1.Platform{OS: "linux", Architecture: runtime.GOARCH} }

func (j *job) created() time.Time {
	seconds, _ := strconv.ParseInt(j.Args.Get(tekton.ArgCreated), 10, 64) // none is 1970, the default
	return time.Unix(seconds, 0).UTC()
}

func (j *job) prepare(ctx context.Context) error {
	b, found := j.split()
	if !found {
		return errors.New("only pack and s2i have a step that prepares")
	}
	p, err := j.open()
	if err != nil {
		return err
	}
	p.Build.BaseImage = cmp.Or(j.Args.Get(tekton.ArgBaseImage), p.Build.BaseImage)
	req := build.Request{Project: p, Platforms: []v1.Platform{nodePlatform()}, Created: j.created(), Log: j.log}
	var errs [4]error
	req.Files, errs[0] = p.Files() // The upload has only those that may be built.
	req.Env, errs[1] = p.BuildEnv()
	req.Registry, errs[2] = j.access()
	req.WorkDir, errs[3] = os.MkdirTemp(tekton.SharedDir, "work")
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	name := j.Args.Get(tekton.ArgBuilderImage)
	builder, file, err := builderimage.Get(ctx, req.Registry, name, nodePlatform())
	if err != nil {
		return fmt.Errorf("cannot get the builder image %s: %w", name, err)
	}
	return b.prepare(ctx, req, name, builder, file.Config)
}

func (j *job) build(ctx context.Context) error {
	if b, found := j.split(); found {
		return b.build(ctx, j)
	}
	return j.push(ctx)
}

// push has the library build, or only finish the image that an earlier step has made.
func (j *job) push(ctx context.Context) error {
	p, err := j.open()
	if err != nil {
		return err
	}
	options := lifecycle.BuildOptions{
		Builder: j.Args.Get(tekton.ArgBuilder), Image: j.Args.Get(tekton.ArgImage), BaseImage: j.Args.Get(tekton.ArgBaseImage),
		Created: j.created(), Push: true, Log: j.log,
	}
	if b, found := j.split(); found {
		options.CustomBuilder = finished{options.Builder, b}
	}
	for _, text := range j.Args[tekton.ArgPlatform] {
		platform, err := v1.ParsePlatform(text)
		if err != nil {
			return err
		}
		options.Platforms = append(options.Platforms, *platform)
	}
	if options.Access, err = j.access(); err != nil {
		return err
	}
	built, err := lifecycle.Build(ctx, p, options)
	if errors.Is(err, registry.ErrDenied) {
		return fmt.Errorf("%w\nOr name a Secret of the cluster's with --registry-secret", err)
	} else if err != nil {
		return err
	}
	return writeJSON(pushedFile, built.Pushed)
}

// finished is a builder whose work is done.
type finished struct {
	name string
	splitBuilder
}

func (f finished) Name() string { return f.name }

func (f finished) Build(ctx context.Context, req build.Request) ([]v1.Image, error) {
	image, err := f.result(ctx, req)
	return []v1.Image{image}, err
}
