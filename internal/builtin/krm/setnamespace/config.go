package setnamespace

import (
	"errors"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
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

	additional []fieldspec.Rule
}

func (p program) readConfig(step *krm.Step) (c config, err error) {
	r := step.Config
	switch {
	case p.isKustomize() && (krm.IsConfigMap(r) || krm.IsConfig(r, configKind, "SetNamespaceConfig")):
		c, err = readKustomizeConfig(r)
	case krm.IsConfigMap(r):
		c, err = readConfigMap(r)
	case krm.IsConfig(r, configKind):
		err = krm.DecodeJSON(r.Root, &c)
		if p == replacing && c.Matcher != "" {
			step.Depart("honoured namespaceMatcher", nil, nil)
		} else if p == replacing {
			c.Matcher = r.Root.Get("data", "namespaceMatcher").Text() // where the release looks for it
		}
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
	c := config{Namespace: data["namespace"], Matcher: data["namespaceMatcher"]}
	if err == nil && c.Namespace == "" && r.Name() == packageContext {
		if c.Namespace = data["name"]; c.Namespace == "" {
			err = errors.New(`the package context's "name" is missing or empty`)
		}
	}
	return c, err
}
