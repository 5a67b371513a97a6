package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/frontend"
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
	flags.StringSliceVar(&f.platforms, "platform", nil, "build for each `linux/ARCH[/VARIANT]`; the default is this machine's, or for deploy the nodes' ($FUNC_PLATFORM)")
	flags.BoolVar(&f.insecure, "registry-insecure", false, "allow plain HTTP to the image's registry ($FUNC_REGISTRY_INSECURE)")
	flags.BoolVar(&f.force, "force-build", false, "build even if nothing has changed, with the newest dependencies that the manifests allow")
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
		Builder: f.builder, Registry: f.registry, Image: f.image, BaseImage: f.baseImage, BuilderImage: f.builderImage,
		Force: f.force, Push: push, Log: a.console,
	}
	if f.changed("registry-insecure") {
		options.RegistryInsecure = &f.insecure
	}
	if err := frontend.CompleteBuild(&options, p, f.platforms, frontend.Registry(f.access)); err != nil {
		return options, err
	}
	return options, a.applyPushFlags(&f.push, p, &options)
}

// parseBuild reads func's --build. It returns nil for auto.
func parseBuild(text string) (*bool, error) {
	if text == "" || text == "auto" {
		return nil, nil
	}
	always, err := strconv.ParseBool(text)
	if err != nil {
		return nil, fmt.Errorf("--build must be auto, true or false, not %q", text)
	}
	return &always, nil
}

// switchOrVariable returns nil if neither the flag nor the variable is given.
func (f *buildFlags) switchOrVariable(flag string, value bool, variable string) (*bool, error) {
	if f.changed(flag) {
		return &value, nil
	}
	return frontend.Switch(variable)
}
