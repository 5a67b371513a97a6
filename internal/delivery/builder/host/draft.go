package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/image/layer"
)

// user is a number, since the kubelet cannot tell that a name is not root's.
const user = "1000:1000"

var ports = map[funcyaml.Kind]string{funcyaml.HTTP: "8080/tcp", funcyaml.CloudEvent: "8080/tcp", funcyaml.Composition: "9443/tcp"}

// draft is an image in the making.
type draft struct {
	req         build.Request
	config      *v1.ConfigFile
	layers      []mutate.Addendum
	annotations map[string]string
}

func (d *draft) add(ctx context.Context, purpose string, content layer.Content) error {
	if len(content) == 0 {
		return nil
	}
	written, err := content.Write(ctx, d.req.WorkDir, d.req.Created)
	if err != nil {
		return err
	}
	d.layers = append(d.layers, mutate.Addendum{Layer: written})
	d.config.History = append(d.config.History, v1.History{Created: v1.Time{Time: d.req.Created}, CreatedBy: "fnpipe: " + purpose})
	return nil
}

// configure keeps only the base's variables. The rest describes the base's own program.
func (d *draft) configure(program *toolchain.Program) {
	inherited := d.config.Config
	d.config.Created = v1.Time{Time: d.req.Created}
	d.config.Config = v1.Config{
		User:       user,
		Entrypoint: program.Entrypoint,
		WorkingDir: cmp.Or(program.WorkingDir, "/"),
		Env:        override(inherited.Env, program.Env),
		Labels:     map[string]string{"org.opencontainers.image.title": d.req.Project.Name},
	}
	if port, ok := ports[d.req.Project.Kind()]; ok {
		d.config.Config.ExposedPorts = map[string]struct{}{port: {}}
	}
}

func override(env, with []string) []string {
	for _, variable := range with {
		name, _, _ := strings.Cut(variable, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), variable)
	}
	return env
}

func (d *draft) image() (v1.Image, error) {
	image, err := mutate.Append(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), d.layers...)
	if err != nil {
		return nil, err
	}
	layered, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	d.config.RootFS = layered.RootFS
	if image, err = mutate.ConfigFile(image, d.config); err != nil || d.annotations == nil {
		return image, err
	}
	return mutate.Annotations(image, d.annotations).(v1.Image), nil
}
