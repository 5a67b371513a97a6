package cli

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// buildFlags say how a project's image is made. They include registryFlags.
type buildFlags struct {
	access                  registryFlags
	builder                 string
	image, registry         string
	baseImage, builderImage string
	platforms               []string
	insecure, force         bool
	push                    pushFlags
	changed                 func(flag string) bool
}

// register adds the flags for building. A command that can push calls f.push.register too.
func (f *buildFlags) register(cmd *cobra.Command) {
	f.access.register(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.builder, "builder", "b", "", "build with `host|pack|s2i`; the default is func.yaml's, then host ($FUNC_BUILDER)")
	flags.StringVarP(&f.registry, "registry", "r", "", "name the image `PREFIX`/NAME:latest ($FUNC_REGISTRY)")
	flags.StringVarP(&f.image, "image", "i", "", "give the image this whole `name` ($FUNC_IMAGE)")
	flags.StringVar(&f.baseImage, "base-image", "", "put the function on top of this `image` ($FUNC_BASE_IMAGE)")
	flags.StringVar(&f.builderImage, "builder-image", "", "the `image` that pack or s2i builds with ($FUNC_BUILDER_IMAGE)")
	flags.StringSliceVar(&f.platforms, "platform", nil, "build for each `linux/ARCH[/VARIANT]`; the default is this machine's architecture ($FUNC_PLATFORM)")
	flags.BoolVar(&f.insecure, "registry-insecure", false, "allow plain HTTP to the image's registry ($FUNC_REGISTRY_INSECURE)")
	flags.BoolVar(&f.force, "force-build", false, "build even if nothing has changed")
	f.changed = flags.Changed
	var names []string
	for _, builder := range lifecycle.Builders() {
		names = append(names, builder.Name())
	}
	completeFlag(cmd, "builder", names...)
}

// buildOptions reads the flags and their variables. It may ask for a key's password.
func (a *app) buildOptions(f *buildFlags, p *project.Project, push bool) (options lifecycle.BuildOptions, err error) {
	options = lifecycle.BuildOptions{
		Builder:      cmp.Or(f.builder, os.Getenv("FUNC_BUILDER")),
		Registry:     cmp.Or(f.registry, os.Getenv("FUNC_REGISTRY")),
		Image:        cmp.Or(f.image, os.Getenv("FUNC_IMAGE")),
		BaseImage:    cmp.Or(f.baseImage, os.Getenv("FUNC_BASE_IMAGE")),
		BuilderImage: cmp.Or(f.builderImage, os.Getenv("FUNC_BUILDER_IMAGE")),
		Force:        f.force,
		Push:         push,
		Log:          a.console,
	}
	if options.RegistryInsecure, err = f.switchOrVariable("registry-insecure", f.insecure, "FUNC_REGISTRY_INSECURE"); err != nil {
		return options, err
	}
	for _, text := range orVariable(f.platforms, "FUNC_PLATFORM") {
		platform, err := v1.ParsePlatform(text)
		if err != nil {
			return options, fmt.Errorf("--platform %q is not linux/ARCH[/VARIANT]", text)
		}
		options.Platforms = append(options.Platforms, *platform)
	}
	if options.Created, err = sourceDate(); err != nil {
		return options, err
	}
	if options.Access, err = f.access.client(); err != nil {
		return options, err
	}
	return options, a.applyPushFlags(&f.push, p, &options)
}

// switchOrVariable returns nil if neither the flag nor the variable is given.
func (f *buildFlags) switchOrVariable(flag string, value bool, variable string) (*bool, error) {
	if f.changed(flag) {
		return &value, nil
	}
	text := os.Getenv(variable)
	if text == "" {
		return nil, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return nil, fmt.Errorf("$%s is %q, not true or false", variable, text)
	}
	return &value, nil
}

func sourceDate() (time.Time, error) {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		return time.Time{}, nil
	}
	seconds, err := strconv.ParseUint(text, 10, 33) // the most that a tar header holds
	if err != nil {
		return time.Time{}, fmt.Errorf("$SOURCE_DATE_EPOCH is %q, not a count of seconds since 1970", text)
	}
	return time.Unix(int64(seconds), 0), nil
}
