package setnamespace

import (
	"errors"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
)

const (
	configKind = "SetNamespace"
	// packageContext is the ConfigMap in which kpt keeps a package's name.
	packageContext = "kptfile.kpt.dev"
)

type config struct {
	Namespace string `json:"namespace"`
	Matcher   string `json:"namespaceMatcher"`
}

func readConfig(r *resource.Resource) (config, error) {
	var c config
	var err error
	switch {
	case krm.IsConfigMap(r):
		c, err = readConfigMap(r)
	case krm.IsConfig(r, configKind):
		err = krm.DecodeJSON(r.Root, &c)
	default:
		return c, krm.WrongConfig(r, configKind)
	}
	if err == nil && c.Namespace == "" {
		err = errors.New(`"namespace" is missing or empty`)
	}
	return c, krm.ConfigError(r, err)
}

func readConfigMap(r *resource.Resource) (config, error) {
	data, err := krm.Data(r)
	c := config{data["namespace"], data["namespaceMatcher"]}
	if err == nil && c.Namespace == "" && r.Name() == packageContext {
		if c.Namespace = data["name"]; c.Namespace == "" {
			err = errors.New(`the package context's "name" is missing or empty`)
		}
	}
	return c, err
}
