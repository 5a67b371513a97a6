package project

import (
	"fmt"
	"os"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// Variable is one of run.envs, with any local variable read. Its Source is
// never [funcyaml.FromEnv]. Name is empty if it takes a whole Secret or ConfigMap.
type Variable struct {
	Name string
	funcyaml.Value
}

// Variables returns run.envs. A local variable that is not set is an error.
func (p *Project) Variables() ([]Variable, error) {
	return resolveEnvs("run.envs", p.Run.Envs)
}

// BuildEnv returns build.buildEnvs as NAME=VALUE, with local variables read.
func (p *Project) BuildEnv() (env []string, err error) {
	variables, err := resolveEnvs("build.buildEnvs", p.Build.BuildEnvs)
	for _, v := range variables {
		env = append(env, v.Name+"="+v.Text)
	}
	return env, err
}

// Labels returns deploy.labels, with local variables read.
func (p *Project) Labels() (map[string]string, error) {
	labels := map[string]string{}
	for i, label := range p.Deploy.Labels {
		value, err := resolve(label.Value)
		if err == nil {
			if err = checkLabelValue(value.Text); err != nil {
				err = fmt.Errorf("the value of %s %w", label.Value, err)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: deploy.labels[%d]: %w", funcyaml.FileName, i, err)
		}
		labels[label.Key] = value.Text
	}
	return labels, nil
}

func resolveEnvs(list string, envs []funcyaml.Env) ([]Variable, error) {
	variables := make([]Variable, len(envs))
	for i, env := range envs {
		value, err := resolve(env.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: %s[%d]: %w", funcyaml.FileName, list, i, err)
		}
		variables[i] = Variable{env.Name, value}
	}
	return variables, nil
}

func resolve(text string) (funcyaml.Value, error) {
	value, err := funcyaml.ParseValue(text)
	if err != nil || value.Source != funcyaml.FromEnv {
		return value, err
	}
	local, set := os.LookupEnv(value.Text)
	if !set {
		return value, fmt.Errorf("it takes the variable %s, which is not set", value.Text)
	}
	return funcyaml.Value{Text: local}, nil
}
