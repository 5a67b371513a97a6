package lifecycle

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/project"
)

// checkSettings refuses what func.yaml asks for and the image would not have. Each deployer refuses what it cannot do itself.
func checkSettings(p *project.Project, options DeployOptions) error {
	if err := p.UnknownSetting(); err != nil {
		return fmt.Errorf(`%w; it would have no effect, so mend it, or start its name with "x-"`, err)
	}
	if options.NoBuild || options.Build.CustomBuilder != nil {
		return nil
	}
	switch builder := cmp.Or(options.Build.Builder, p.Build.Builder); {
	case builder == "" && len(p.Build.Buildpacks)+len(p.Build.Volumes) > 0:
		return errors.New("func.yaml has build.buildpacks or build.volumes, which the default builder does not use: choose --builder pack, or --builder host to do without them")
	case builder == "s2i" && len(p.Build.Buildpacks) > 0:
		return errors.New("func.yaml has build.buildpacks, which the s2i builder does not use: take them out, or choose --builder pack")
	case builder != "" && builder != "host" && cmp.Or(options.Build.BaseImage, p.Build.BaseImage) != "":
		return fmt.Errorf("the %s builder does not use build.baseImage: take it out of func.yaml, or choose --builder host", builder)
	}
	return nil
}
