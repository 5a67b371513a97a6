package remotestep

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/s2icontext"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

const (
	s2iContext = tekton.SharedDir + "/context.tar"
	s2iBuilder = tekton.SharedDir + "/builder.tar"
	s2iOutput  = tekton.SharedDir + "/image.tar"
)

// prepareS2I saves the builder image too, so that buildah needs no registry.
func prepareS2I(ctx context.Context, req build.Request, image string, builder v1.Image, config v1.Config) error {
	dir, err := s2icontext.Generate(ctx, req, s2icontext.Builder{Name: image, User: config.User, Labels: config.Labels})
	if err != nil {
		return err
	}
	if err := tarball.WriteToFile(s2iBuilder, name.MustParseReference("fnpipe.invalid/builder"), builder); err != nil {
		return fmt.Errorf("cannot get the builder image %s: %w", image, err)
	}
	return archiveFolder(s2iContext, dir)
}

// buildS2I asks for what needs no privileged container: plain folders as storage, and chroot.
func buildS2I(ctx context.Context, j *job) error {
	dir, storage := filepath.Join(os.TempDir(), "context"), filepath.Join(os.TempDir(), "storage")
	if err := extract(s2iContext, dir); err != nil {
		return err
	}
	buildah := func(stdout io.Writer, args ...string) error {
		cmd := process.Command(ctx, "buildah", append([]string{"--storage-driver=vfs", "--root=" + storage, "--runroot=" + storage + "-run"}, args...)...)
		cmd.Stdout, cmd.Stderr = stdout, j.log
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("buildah %s failed: %w", args[0], err)
		}
		return nil
	}
	var id strings.Builder
	if err := buildah(&id, "pull", "--quiet", "docker-archive:"+s2iBuilder); err != nil {
		return err
	}
	return buildah(j.log, "build", "--isolation=chroot", "--pull-never", "--from="+strings.TrimSpace(id.String()), "--tag=docker-archive:"+s2iOutput, dir)
}

func s2iResult(_ context.Context, req build.Request) (v1.Image, error) {
	image, err := tarball.ImageFromPath(s2iOutput, nil)
	if err != nil {
		return nil, err
	}
	return mutate.CreatedAt(image, v1.Time{Time: req.Created})
}
