package mcp

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/project"
)

type configInput struct {
	projectInput
	AddEnvs       []funcyaml.Env    `json:"addEnvs,omitempty" jsonschema:"variables to add or replace; a value is text, {{ secret:NAME[:KEY] }} or {{ configMap:NAME[:KEY] }}"`
	RemoveEnvs    []string          `json:"removeEnvs,omitempty" jsonschema:"each a variable's name, or the value of one that has none"`
	AddLabels     []funcyaml.Label  `json:"addLabels,omitempty" jsonschema:"labels to add or replace"`
	RemoveLabels  []string          `json:"removeLabels,omitempty" jsonschema:"the labels' keys"`
	AddVolumes    []funcyaml.Volume `json:"addVolumes,omitempty" jsonschema:"volumes to add, or to replace those at their paths; each has exactly one source"`
	RemoveVolumes []string          `json:"removeVolumes,omitempty" jsonschema:"the volumes' paths"`
}

type configOutput struct {
	Envs    []funcyaml.Env    `json:"envs"`
	Labels  []funcyaml.Label  `json:"labels"`
	Volumes []funcyaml.Volume `json:"volumes"`
}

func editConfig(_ context.Context, c *call, in configInput) (*configOutput, error) {
	p, err := c.openProject(in.Path)
	if err != nil {
		return nil, err
	}
	if err := in.remove(p); err != nil {
		return nil, err
	}
	if err := in.add(p); err != nil {
		return nil, err
	}
	if err := p.Save(); err != nil {
		return nil, err
	}
	return &configOutput{
		append([]funcyaml.Env{}, p.Run.Envs...), append([]funcyaml.Label{}, p.Deploy.Labels...), append([]funcyaml.Volume{}, p.Run.Volumes...),
	}, nil
}

func (in configInput) remove(p *project.Project) error {
	for _, name := range in.RemoveEnvs {
		if !p.RemoveEnv(funcyaml.Env{Name: name, Value: name}) && !p.RemoveEnv(funcyaml.Env{Value: name}) {
			return fmt.Errorf("%s has no variable %q", p.Name, name)
		}
	}
	for _, key := range in.RemoveLabels {
		if !p.RemoveLabel(key) {
			return fmt.Errorf("%s has no label %q", p.Name, key)
		}
	}
	for _, at := range in.RemoveVolumes {
		if !p.RemoveVolume(at) {
			return fmt.Errorf("%s has no volume at %q", p.Name, at)
		}
	}
	return nil
}

func (in configInput) add(p *project.Project) error {
	for _, env := range in.AddEnvs {
		if err := checkValue(env.Value); err != nil {
			return err
		}
		p.SetEnv(env)
	}
	for _, label := range in.AddLabels {
		if err := checkValue(label.Value); err != nil {
			return err
		}
		p.SetLabel(label)
	}
	for _, volume := range in.AddVolumes {
		if !path.IsAbs(volume.Path) {
			return fmt.Errorf("a volume's path must be absolute, not %q", volume.Path)
		}
		p.SetVolume(volume)
	}
	return nil
}

// checkValue keeps the server's own variables from a client, and what a client was shown in place of a secret from the file.
func checkValue(text string) error {
	if value, _ := funcyaml.ParseValue(text); value.Source == funcyaml.FromEnv {
		return fmt.Errorf(`%s would send a variable of this machine to the cluster; the user can add it with "fnpipe config"`, text)
	} else if strings.Contains(text, "[redacted]") {
		return fmt.Errorf("%q has the placeholder of a secret, not its value", text)
	}
	return nil
}
