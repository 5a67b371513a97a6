// Package pack builds with Cloud Native Buildpacks. It runs the builder image's own
// lifecycle in docker, podman or nerdctl, and needs no pack command.
package pack

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/cnb"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

const cacheDir = "/fnpipe-cache"

// script runs its arguments between two archives. Unlike mounted folders, these reach a
// daemon on another machine, and leave no files here that belong to the builder's user.
const script = `tar -xpf - -C / >&2 && "$@" >&2 </dev/null && exec tar -cf - -C ` + cnb.OutputDir + ` .`

// Builder is the builder called pack. Its zero value is ready for use.
type Builder struct{}

// Name returns "pack".
func (Builder) Name() string { return builderimage.Pack }

// Build runs the lifecycle once for each platform. Another architecture than the
// engine's needs a builder image for it, and an engine that can emulate it.
func (b Builder) Build(ctx context.Context, req build.Request) ([]v1.Image, error) {
	return builderimage.Each(ctx, b.Name(), req, buildOne)
}

// Version names the builder image. It is empty if a buildpack or a volume from elsewhere may have changed.
func (b Builder) Version(ctx context.Context, req build.Request) (string, error) {
	if len(req.Project.Build.Buildpacks) > 0 {
		return "", nil
	}
	return builderimage.Version(ctx, b.Name(), req)
}

func buildOne(ctx context.Context, job builderimage.Job) (v1.Image, error) {
	input, err := os.Create(filepath.Join(job.WorkDir, "input.tar"))
	if err != nil {
		return nil, err
	}
	defer input.Close()
	builder := cnb.Builder{Name: job.Name, Labels: job.Image.Config.Labels, Env: job.Image.Config.Env}
	plan, err := cnb.Prepare(ctx, job.Request, builder, job.Platform, cacheDir, input)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(job.WorkDir, "output.tar"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	if _, err := input.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if err := job.Engine.Run(ctx, input, output, job.Log, arguments(job, plan)...); err != nil {
		return nil, cnb.Explain(err)
	}
	if _, err := output.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	layout := filepath.Join(job.WorkDir, "layout")
	if err := tartree.Extract(output, layout); err != nil {
		return nil, err
	}
	return plan.Result(ctx, job.Registry, layout)
}

// arguments start the lifecycle as root, which it gives up before it runs a buildpack.
func arguments(job builderimage.Job, plan *cnb.Plan) []string {
	args := []string{"--interactive", "--pull=never", "--platform=" + job.Platform.String(), "--user=0:0", "--security-opt=no-new-privileges", "--entrypoint=/bin/sh"}
	if runtime.GOOS == "linux" {
		args = append(args, "--network=host") // as func does, so that a proxy on loopback works
	}
	for _, variable := range slices.Concat(plan.Env, builderimage.ProxyVariables()) {
		args = append(args, "--env="+variable)
	}
	key := sha256.Sum256(fmt.Append(nil, job.Project.Dir, "\n", job.Name, "\n", job.Platform))
	cache := oci.Mount{Type: oci.Volume, Source: fmt.Sprintf("fnpipe-pack-%x", key[:8]), Target: cacheDir, Writable: true}
	for _, mount := range append([]oci.Mount{cache}, job.Volumes...) {
		args = append(args, mount.Flag())
	}
	return slices.Concat(args, []string{job.Image.ID, "-c", script, "lifecycle"}, plan.Command)
}
