// Package builderimage has what pack and s2i share: both hand a project's source
// to an image that knows how to build it.
package builderimage

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// The builders' names.
const (
	Pack = "pack"
	S2I  = "s2i"
)

// Name returns func.yaml's image for a builder, or else the one that Knative func would use.
func Name(builder string, f *funcyaml.File) (string, error) {
	image := cmp.Or(f.Build.BuilderImages[builder], defaultName(builder, f.Runtime))
	if image == "" {
		return "", fmt.Errorf("%s has no builder image of its own for %s: name one in func.yaml's build.builderImages.%[1]s, or use another builder", builder, f.Runtime)
	}
	if _, err := name.ParseReference(image); err != nil || strings.HasPrefix(image, "-") {
		return "", fmt.Errorf("the builder image %q is not an image's name", image)
	}
	return image, nil
}

func defaultName(builder, runtime string) string {
	known := toolchain.Named(runtime)
	return map[string]string{"pack": known.PackImage, "s2i": known.S2IImage}[builder]
}

// Stage copies the source and its scaffolding to dir, and returns the build's
// variables, in which the project's own come last.
func Stage(ctx context.Context, req build.Request, dir string) ([]string, error) {
	variable := regexp.MustCompile(`^[A-Za-z_][\w.-]*=`)
	for _, text := range req.Env {
		if name, _, _ := strings.Cut(text, "="); !variable.MatchString(text) {
			return nil, fmt.Errorf("%q in build.buildEnvs is not a variable's name", name)
		}
	}
	tools, err := toolchain.For(req.Project.Runtime)
	if err := cmp.Or(err, os.MkdirAll(dir, 0o755)); err != nil {
		return nil, err
	}
	// func.yaml records each deployment, which would make every image differ from the last.
	files := slices.DeleteFunc(slices.Clone(req.Files), func(name string) bool { return name == funcyaml.FileName })
	env, err := tools.Stage(ctx, toolchain.Source{Dir: req.Project.Dir, File: &req.Project.File, Files: files, Env: req.Env, Log: req.Log}, dir)
	return append(env, req.Env...), err
}

// Get returns a platform's image from its registry, and its configuration.
func Get(ctx context.Context, client *registry.Client, image string, platform v1.Platform) (v1.Image, *v1.ConfigFile, error) {
	found, _, err := client.Get(ctx, image, remote.WithPlatform(platform))
	if err != nil {
		return nil, nil, err
	}
	picked, config, err := registry.ImageOf(found)
	if err == nil && config.Architecture != "" && config.Architecture != platform.Architecture {
		err = fmt.Errorf("it is for %s, not %s", config.Platform(), platform)
	}
	return picked, config, err
}
