package builderimage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/run/engine"
)

// Job is one platform's build in a container engine. Its WorkDir is its own.
type Job struct {
	build.Request
	Platform v1.Platform
	Engine   *engine.Engine
	// Image is the builder image, which the engine has under Name.
	Image   engine.Image
	Name    string
	Volumes []oci.Mount
}

// Each calls one for each of the request's platforms.
func Each(ctx context.Context, builder string, req build.Request, one func(context.Context, Job) (v1.Image, error)) (images []v1.Image, err error) {
	err = eachJob(ctx, builder, req, func(job Job) (err error) {
		if job.WorkDir, err = os.MkdirTemp(req.WorkDir, job.Platform.Architecture); err != nil {
			return err
		}
		image, err := one(ctx, job)
		images = append(images, image)
		return err
	})
	if err != nil {
		return nil, err
	}
	return images, nil
}

// Version names the builder image. It is empty if the build reads a volume, which may have changed.
func Version(ctx context.Context, builder string, req build.Request) (version string, err error) {
	if len(req.Project.Build.Volumes) == 0 {
		err = eachJob(ctx, builder, req, func(job Job) error {
			version += fmt.Sprintln(job.Image.ID, job.Image.RepoDigests)
			return nil
		})
	}
	return version, err
}

// eachJob pulls just before each call, as an engine keeps one platform's image under a name.
func eachJob(ctx context.Context, builder string, req build.Request, do func(Job) error) error {
	if req.Offline {
		return fmt.Errorf("--offline forbids the network, which the %s builder needs", builder)
	}
	job := Job{Request: req}
	image, err := Name(builder, &req.Project.File)
	if err != nil {
		return err
	}
	if job.Volumes, err = volumes(req); err != nil {
		return err
	}
	if job.Engine, err = engine.Require(ctx, os.Getenv("KRM_FN_RUNTIME"), "the "+builder+" builder"); err != nil {
		return err
	}
	for _, job.Platform = range req.Platforms {
		if job.Image, job.Name, err = pull(ctx, job.Engine, req, image, job.Platform); err != nil {
			return err
		}
		if err := do(job); err != nil {
			return err
		}
	}
	return nil
}

// ProxyVariables names those that are set here. An engine takes their values from its own environment.
func ProxyVariables() (names []string) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"} {
		if os.Getenv(name) != "" {
			names = append(names, name)
		}
	}
	return names
}

// volumes returns the project's build volumes, which are read-only.
func volumes(req build.Request) (mounts []oci.Mount, err error) {
	for _, volume := range req.Project.Build.Volumes {
		if volume.HostPath == "" || !path.IsAbs(volume.Path) || path.Clean(volume.Path) == "/" {
			return nil, fmt.Errorf("each of build.volumes needs a hostPath and an absolute path below /, not %q and %q", volume.HostPath, volume.Path)
		}
		source := volume.HostPath
		if !filepath.IsAbs(source) {
			source = filepath.Join(req.Project.Dir, source)
		}
		if source, err = filepath.EvalSymlinks(source); err != nil {
			return nil, fmt.Errorf("cannot use the build volume for %s: %w", volume.Path, err)
		}
		mounts = append(mounts, oci.Mount{Type: oci.Bind, Source: source, Target: path.Clean(volume.Path)})
	}
	return mounts, nil
}

// pull returns the engine's copy of a builder image for a platform, and the name that it has
// there. It fetches the image only if the engine lacks it.
func pull(ctx context.Context, e *engine.Engine, req build.Request, image string, platform v1.Platform) (found engine.Image, known string, err error) {
	fits := func() bool { return found.OS == platform.OS && found.Architecture == platform.Architecture }
	sources, err := req.Registry.Sources(image)
	if err != nil {
		return found, "", err
	}
	for _, source := range sources {
		if found, err = e.Inspect(ctx, source.Name()); err == nil && fits() {
			return found, source.Name(), nil
		} else if err != nil && !errors.Is(err, engine.ErrNoSuchImage) {
			return found, "", err
		}
	}
	fmt.Fprintf(req.Log, "Pulling %s\n", image)
	err = req.Registry.Try(image, func(source name.Reference) error {
		known = source.Name()
		return e.Pull(ctx, req.Registry, source.Context().RegistryStr(), known, "--platform="+platform.String())
	})
	if err != nil {
		return found, "", fmt.Errorf("cannot pull the builder image %s: %w", image, err)
	}
	if found, err = e.Inspect(ctx, known); err == nil && !fits() {
		err = fmt.Errorf("the builder image %s is for %s/%s, so it cannot build for %s", image, found.OS, found.Architecture, platform)
	}
	return found, known, err
}
