package lifecycle

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/project"
)

var errOfflinePush = errors.New("--offline forbids pushing an image")

// buildJob is one call of [Build], with its options resolved.
type buildJob struct {
	options BuildOptions
	builder build.Builder
	name    name.Reference
	// request has a copy of the project, to which the options have been applied.
	request build.Request
}

func (j *buildJob) logf(format string, args ...any) {
	fmt.Fprintf(j.request.Log, format+"\n", args...)
}

func newBuildJob(p *project.Project, options BuildOptions) (j *buildJob, err error) {
	if options.Signer != nil && !options.Push {
		return nil, errors.New("a signature is kept in the registry, so signing needs --push")
	}
	if options.Offline && options.Push {
		return nil, errOfflinePush
	}
	image, err := ImageName(p, options)
	if err != nil {
		return nil, err
	}
	chosen := *p
	j = &buildJob{options: options, builder: options.CustomBuilder}
	if j.builder == nil {
		if j.builder, err = builderNamed(cmp.Or(options.Builder, p.Build.Builder)); err != nil {
			return nil, err
		}
		chosen.Build.Builder = cmp.Or(options.Builder, p.Build.Builder)
	}
	if err := options.applyTo(&chosen.File, j.builder.Name()); err != nil {
		return nil, err
	}
	j.request = build.Request{Project: &chosen, Refresh: options.Force, Offline: options.Offline, Log: cmp.Or(options.Log, io.Discard), Created: time.Unix(0, 0).UTC()}
	if !options.Created.IsZero() {
		j.request.Created = options.Created.Truncate(time.Second).UTC()
	}
	if options.Registry != "" && options.Image == "" && p.Image != "" && !strings.HasPrefix(p.Image, options.Registry) {
		j.logf("note: the registry %s is not used, since func.yaml names the image; --image changes that", options.Registry)
	}
	j.request.Registry = accessFor(options.Access, image, chosen.RegistryInsecure)
	if j.name, err = j.request.Registry.Reference(image); err != nil {
		return nil, err
	}
	if j.request.Platforms, err = checkPlatforms(options.Platforms); err != nil {
		return nil, err
	}
	j.request.Env, err = p.BuildEnv()
	return j, err
}

// ImageName returns the name, with a tag, that [Build] would give the image. With no
// registry that is localhost/NAME:latest, which cannot be pushed.
func ImageName(p *project.Project, options BuildOptions) (string, error) {
	image := cmp.Or(options.Image, p.Image)
	if image == "" {
		prefix := strings.TrimSuffix(cmp.Or(options.Registry, p.Registry), "/")
		if prefix == "" && options.Push {
			return "", errors.New("the image has no registry: name one with --registry or $FUNC_REGISTRY, such as ghcr.io/TEAM")
		}
		image = cmp.Or(prefix, "localhost") + "/" + p.Name
	}
	if strings.Contains(image, "@") {
		return "", fmt.Errorf("cannot build %s, since a digest follows from the content: name a tag with --image", image)
	}
	tag, err := name.NewTag(image)
	if err != nil || strings.Contains(image, "//") || strings.HasPrefix(image, "-") || strings.HasSuffix(image, ":") {
		return "", fmt.Errorf("%q is not an image's name: write REGISTRY/PATH[:TAG], in lower case and with no scheme", image)
	}
	return strings.TrimSuffix(image, ":"+tag.TagStr()) + ":" + tag.TagStr(), nil
}

func builderNamed(wanted string) (build.Builder, error) {
	var names []string
	for _, builder := range Builders() {
		if wanted == "" || wanted == builder.Name() {
			return builder, nil
		}
		names = append(names, builder.Name())
	}
	return nil, fmt.Errorf("there is no builder %q: choose one of %s", wanted, strings.Join(names, ", "))
}

func (o BuildOptions) applyTo(file *funcyaml.File, builder string) error {
	file.Image = cmp.Or(o.Image, file.Image)
	file.Registry = cmp.Or(o.Registry, file.Registry)
	file.Build.BaseImage = cmp.Or(o.BaseImage, file.Build.BaseImage)
	if o.RegistryInsecure != nil {
		file.RegistryInsecure = *o.RegistryInsecure
	}
	if o.BuilderImage == "" {
		return nil
	}
	if builder == "host" {
		return errors.New("the host builder has no builder image: name another builder with --builder, or a base with --base-image")
	}
	images := map[string]string{}
	maps.Copy(images, file.Build.BuilderImages)
	images[builder], file.Build.BuilderImages = o.BuilderImage, images
	return nil
}

// accessFor lets only the image's own registry do without TLS.
func accessFor(access *oci.Registry, image string, insecure bool) *oci.Registry {
	access = cmp.Or(access, &oci.Registry{})
	tag, err := name.NewTag(image)
	if !insecure || err != nil {
		return access
	}
	access = access.Clone()
	access.PlainHTTP = append(access.PlainHTTP, tag.RegistryStr())
	return access
}

func checkPlatforms(platforms []v1.Platform) ([]v1.Platform, error) {
	if len(platforms) == 0 {
		return []v1.Platform{{OS: "linux", Architecture: runtime.GOARCH}}, nil
	}
	for i, platform := range platforms {
		if platform.OS != "linux" || platform.Architecture == "" {
			return nil, fmt.Errorf("cannot build for %q: a function's platform is linux/ARCH[/VARIANT], such as linux/arm64", platform)
		}
		if slices.ContainsFunc(platforms[:i], platform.Equals) {
			return nil, fmt.Errorf("the platform %s is given twice", platform)
		}
	}
	return platforms, nil
}
