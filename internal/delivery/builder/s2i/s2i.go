// Package s2i builds with Source-to-Image. The s2i program writes a Dockerfile,
// which docker, podman or nerdctl builds.
package s2i

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/s2icontext"
	"github.com/fnpipe/fnpipe/internal/run/engine"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// stopPatience is how long an interrupted engine has to clear its work away.
const stopPatience = 10 * time.Second

// Builder is the builder called s2i. Its zero value is ready for use.
type Builder struct{}

// Name returns "s2i".
func (Builder) Name() string { return builderimage.S2I }

// Build runs the builder image's assemble script once for each platform. Another architecture
// than the engine's needs a builder image for it, and an engine that can emulate it.
func (b Builder) Build(ctx context.Context, req build.Request) ([]v1.Image, error) {
	if _, err := s2icontext.Find(); err != nil {
		return nil, err
	}
	return builderimage.Each(ctx, b.Name(), req, buildOne)
}

// Version names the builder image. It is empty if a volume may have changed.
func (b Builder) Version(ctx context.Context, req build.Request) (string, error) {
	if _, err := s2icontext.Find(); err != nil {
		return "", err
	}
	return builderimage.Version(ctx, b.Name(), req)
}

func buildOne(ctx context.Context, job builderimage.Job) (v1.Image, error) {
	dir, err := s2icontext.Generate(ctx, job.Request, s2icontext.Builder{Name: job.Name, User: job.Image.Config.User, Labels: job.Image.Config.Labels})
	if err != nil {
		return nil, err
	}
	flags, err := mount(filepath.Join(dir, "Dockerfile"), job.Volumes)
	if err != nil {
		return nil, err
	}
	unique := "fnpipe-" + strings.ToLower(rand.Text())
	if job.Engine.Name == engine.Podman {
		// An interrupted podman leaves its container behind, which it names after the image.
		from := "localhost/" + unique
		if _, err := job.Engine.Ask(context.WithoutCancel(ctx), "tag", job.Image.ID, from); err != nil {
			return nil, err
		}
		defer func() {
			job.Engine.Remove(ctx, unique+"-working-container")
			_, _ = job.Engine.Ask(context.WithoutCancel(ctx), "untag", from, from)
		}()
		flags = append(flags, "--from="+from)
	}
	tag := "localhost/" + unique + ":built"
	defer func() { _, _ = job.Engine.Ask(context.WithoutCancel(ctx), "rmi", tag) }() // a failed build has none
	if err := buildDockerfile(ctx, job, dir, append(flags, "--tag="+tag)); err != nil {
		return nil, err
	}
	archive := filepath.Join(job.WorkDir, "image.tar")
	if _, err := job.Engine.Do(ctx, "save", "--output="+archive, tag); err != nil {
		return nil, err
	}
	image, err := tarball.ImageFromPath(archive, nil)
	if err != nil {
		return nil, err
	}
	return mutate.CreatedAt(image, v1.Time{Time: job.Created})
}

func buildDockerfile(ctx context.Context, job builderimage.Job, dir string, flags []string) error {
	args := append([]string{"build"}, flags...)
	if job.Engine.Name == engine.Podman {
		// The image that was just pulled decides the platform. Naming that would pull it again.
		args = append(args, "--pull=never", "--layers=false", "--force-rm")
	} else {
		// A cached step would miss a change in a volume.
		args = append(args, "--no-cache", "--platform="+job.Platform.String())
		for _, name := range builderimage.ProxyVariables() {
			args = append(args, "--build-arg="+name)
		}
	}
	if runtime.GOOS == "linux" && job.Engine.Name != engine.Nerdctl {
		args = append(args, "--network=host") // as func does, so that a proxy on loopback works
	}
	cmd := process.Command(ctx, job.Engine.Path, append(args, dir)...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = job.Log, job.Log, stopPatience
	if job.Engine.Name == engine.Podman && runtime.GOOS == "linux" {
		// At any other signal podman exits at once, and the script runs on. The others' daemons stop it.
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGHUP) }
	}
	if err := cmd.Run(); err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%s could not build the image (%w): its output says why", job.Engine.Name, err))
	}
	return nil
}

// mount shows the volumes to the assemble script, which is the Dockerfile's last RUN, and returns
// the engine's flags for them. s2i's own way would copy them into a layer.
func mount(dockerfile string, volumes []oci.Mount) (flags []string, err error) {
	text, err := os.ReadFile(dockerfile)
	if err != nil {
		return nil, err
	}
	const run = "\nRUN "
	at := strings.LastIndex(string(text), run)
	if at < 0 {
		return nil, errors.New("the Dockerfile from s2i runs no script")
	}
	head, tail := string(text[:at+len(run)]), string(text[at+len(run):])
	for i, volume := range volumes {
		folder, source := volume.Source, "."
		if paths.IsFile(folder) {
			folder, source = filepath.Split(folder)
		}
		if strings.ContainsAny(source+volume.Target, " \t\r\n,=$\"'\\") {
			return nil, fmt.Errorf("s2i cannot mount the build volume at %q: leave spaces, quotes and the characters , = $ \\ out of its path and its file's name", volume.Target)
		}
		flags = append(flags, fmt.Sprintf("--build-context=volume%d=%s", i, folder))
		head += fmt.Sprintf("--mount=type=bind,from=volume%d,source=%s,target=%s ", i, source, volume.Target)
	}
	return flags, os.WriteFile(dockerfile, []byte(head+tail), 0o600)
}
