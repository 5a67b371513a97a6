package frontend

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/project"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// FuncConfig is Knative func's own config.yaml. It has the defaults for what a project leaves open.
type FuncConfig struct {
	File             string `json:"-"`
	Registry         string `json:"registry"`
	RegistryInsecure bool   `json:"registryInsecure"`
	Builder          string `json:"builder"`
	Deployer         string `json:"deployer"`
	Language         string `json:"language"`
}

// inFuncFolder returns a path in func's folder of settings, which is alike on every system, or "" with no home.
func inFuncFolder(name string) string {
	base := os.Getenv("XDG_CONFIG_HOME")
	if base == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, ".config")
	}
	return filepath.Join(base, "func", name)
}

// Repositories returns the repositories of templates, which are shared with func.
func Repositories() project.Repositories {
	return project.Repositories{Dir: cmp.Or(os.Getenv("FUNC_REPOSITORIES_PATH"), inFuncFolder("repositories"))}
}

// ReadFuncConfig returns an empty one if there is no file, or the user may not read it.
func ReadFuncConfig() (FuncConfig, error) {
	config := FuncConfig{File: cmp.Or(os.Getenv("FUNC_CONFIG_FILE"), inFuncFolder("config.yaml"))}
	text, err := resource.ReadText(config.File)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return config, nil
	} else if err != nil {
		return config, err
	}
	root, err := yamltree.ParseValue(text)
	if err = cmp.Or(err, root.Decode(&config)); err != nil {
		return config, resource.AtFile(config.File, err)
	}
	return config, nil
}

// Deployer returns the one that is given, or else that of func's variable or settings. It may be empty.
func Deployer(given string, p *project.Project) (string, error) {
	given = cmp.Or(given, os.Getenv("FUNC_DEPLOYER"))
	if kind := p.Kind(); given+p.Deployer+p.Deploy.Deployer != "" || kind == funcyaml.KRM || kind == funcyaml.Composition {
		return given, nil
	}
	config, err := ReadFuncConfig()
	return config.Deployer, err
}
