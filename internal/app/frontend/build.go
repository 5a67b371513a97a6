package frontend

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// CompleteBuild fills in what the options leave open from Knative func's variables and settings.
// Each of platforms is linux/ARCH[/VARIANT].
func CompleteBuild(options *lifecycle.BuildOptions, p *project.Project, platforms []string, access Registry) (err error) {
	options.Builder = cmp.Or(options.Builder, os.Getenv("FUNC_BUILDER"))
	options.Registry = cmp.Or(options.Registry, os.Getenv("FUNC_REGISTRY"))
	options.Image = cmp.Or(options.Image, os.Getenv("FUNC_IMAGE"))
	options.BaseImage = cmp.Or(options.BaseImage, os.Getenv("FUNC_BASE_IMAGE"))
	options.BuilderImage = cmp.Or(options.BuilderImage, os.Getenv("FUNC_BUILDER_IMAGE"))
	if options.RegistryInsecure == nil {
		if options.RegistryInsecure, err = Switch("FUNC_REGISTRY_INSECURE"); err != nil {
			return err
		}
	}
	if err := applyFuncConfig(options, p); err != nil {
		return err
	}
	for _, text := range orVariable(platforms, "FUNC_PLATFORM") {
		platform, err := v1.ParsePlatform(text)
		if err != nil {
			return fmt.Errorf("--platform %q is not linux/ARCH[/VARIANT]", text)
		}
		options.Platforms = append(options.Platforms, *platform)
	}
	if options.Created, err = sourceDate(); err != nil {
		return err
	}
	options.Access, err = access.Client()
	return err
}

func applyFuncConfig(options *lifecycle.BuildOptions, p *project.Project) error {
	config, err := ReadFuncConfig()
	if err != nil {
		return err
	}
	if p.Build.Builder == "" {
		options.Builder = cmp.Or(options.Builder, config.Builder)
	}
	if config.Registry != "" && options.Registry+options.Image+p.Registry+p.Image == "" {
		fmt.Fprintf(options.Log, "note: the registry %s is that of %s\n", config.Registry, config.File)
		if options.Registry = config.Registry; config.RegistryInsecure {
			options.RegistryInsecure = cmp.Or(options.RegistryInsecure, &config.RegistryInsecure)
		}
	}
	return nil
}

// Switch reads a variable that is true or false. It returns nil if that is not set.
func Switch(variable string) (*bool, error) {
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
