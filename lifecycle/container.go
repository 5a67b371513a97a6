package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/run/engine"
	"github.com/fnpipe/fnpipe/project"
)

// Container is the host that builds a project's image and runs it in docker, podman or
// nerdctl or, if engineName is empty, in the first that works. It publishes only on loopback.
func Container(engineName string, build BuildOptions) project.Host {
	return func(ctx context.Context, p *project.Project, options project.RunOptions) (project.Program, error) {
		flags, arguments, err := containerArguments(p.Kind(), options.Address)
		if err != nil {
			return nil, err
		}
		e, err := engine.Require(ctx, engineName, "running a function's image")
		if err != nil {
			return nil, err
		}
		built, err := Build(ctx, p, build)
		if err != nil {
			return nil, err
		}
		image, err := loadInto(ctx, e, p.Name, nativeImage(built.Images))
		if err != nil {
			return nil, fmt.Errorf("cannot load the image into %s: %w", e.Name, err)
		}
		return func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
			scratch, err := os.MkdirTemp("", "fnpipe-run-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			env, err := envFlags(filepath.Join(scratch, "env"), options.Env)
			if err != nil {
				return err
			}
			return e.Run(ctx, stdin, stdout, stderr, slices.Concat(flags, env, []string{image}, arguments)...)
		}, nil
	}
}

// containerArguments returns the engine's flags, and the function's own arguments.
func containerArguments(kind funcyaml.Kind, address string) (flags, arguments []string, err error) {
	flags = []string{"--pull=never", "--cap-drop=ALL", "--security-opt=no-new-privileges"}
	if kind == funcyaml.KRM {
		return append(flags, "--interactive", "--network=none"), nil, nil
	}
	if at, err := netip.ParseAddrPort(address); err != nil || !at.Addr().IsLoopback() {
		return nil, nil, fmt.Errorf("a container's port is only published on loopback, not on %s", address)
	}
	if kind == funcyaml.Composition {
		return append(flags, "--publish="+address+":9443"), []string{"--insecure"}, nil
	}
	return append(flags, "--publish="+address+":8080"), nil, nil
}

// nativeImage returns the image of this machine's architecture, or else one for the engine to emulate.
func nativeImage(images []v1.Image) v1.Image {
	return images[max(0, slices.IndexFunc(images, func(image v1.Image) bool {
		config, err := image.ConfigFile()
		return err == nil && config.Architecture == runtime.GOARCH
	}))]
}

// loadInto returns the engine's name for an image. That holds its ID, so it is loaded only once.
func loadInto(ctx context.Context, e *engine.Engine, function string, image v1.Image) (string, error) {
	id, err := image.ConfigName()
	if err != nil {
		return "", err
	}
	text := "localhost/fnpipe/" + function + ":" + id.Hex[:32]
	if _, err := e.Inspect(ctx, text); !errors.Is(err, engine.ErrNoSuchImage) {
		return text, err
	}
	tag, err := name.NewTag(text)
	if err != nil {
		return "", err
	}
	archive, err := os.CreateTemp("", "fnpipe-image-*.tar")
	if err != nil {
		return "", err
	}
	defer os.Remove(archive.Name())
	if err := errors.Join(tarball.Write(tag, image, archive), archive.Close()); err != nil {
		return "", err
	}
	_, err = e.Do(ctx, "load", "--input="+archive.Name())
	return text, err
}

// envFlags passes variables in a file, where other users cannot see them. That cannot hold a line break.
func envFlags(file string, env []string) ([]string, error) {
	flags := []string{"--env-file=" + file}
	var lines strings.Builder
	for _, variable := range env {
		if strings.ContainsAny(variable, "\r\n") {
			flags = append(flags, "--env="+variable)
		} else {
			lines.WriteString(variable + "\n")
		}
	}
	return flags, os.WriteFile(file, []byte(lines.String()), 0o600)
}
