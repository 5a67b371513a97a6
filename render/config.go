package render

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// configure finds a step's config, and notes where it is written.
func (p *Package) configure(step *Step, n *node, written *yamltree.Node) (err error) {
	switch spec := step.Spec; {
	case step.RunsScriptFile(spec.ConfigPath):
		step.Config = ScriptConfig(spec.ConfigPath)
	case spec.ConfigPath != "":
		step.Config, err = p.configAt(n, spec.ConfigPath)
	case spec.ConfigRef != nil:
		step.Config, err = step.referredConfig(n.resources)
	}
	if err != nil || step.Config == nil {
		return err
	}
	if step.Config.Path == "" {
		input := yamltree.Map()
		input.Add("data", cmp.Or(written.Get("configMap").Clone(), yamltree.Map()))
		step.Origin = &function.Origin{File: path.Join(n.dir, kpt.FileName), Input: input}
	} else {
		file := step.Config.File()
		step.Origin = &function.Origin{File: file, Input: step.Config.Root, Dir: filepath.Join(p.Tree.Dir, path.Dir(file)), Root: p.Tree.Dir}
	}
	return step.LoadScript(func(name string) (file, text string, err error) {
		inPackage := path.Join(path.Dir(step.Config.Path), name)
		if path.IsAbs(name) || !filepath.IsLocal(inPackage) {
			return "", "", fmt.Errorf("%q must be a relative path inside the package", name)
		}
		file = path.Join(n.dir, inPackage)
		text, err = p.Tree.ReadText(file)
		return file, text, err
	})
}

func (p *Package) configAt(n *node, configPath string) (*resource.Resource, error) {
	name := path.Clean(configPath)
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("configPath %q must be a relative path inside the package", configPath)
	}
	found := inFile(n.resources, name)
	if len(found) == 1 {
		return found[0].Clone(), nil
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("configPath %q holds %d resources, but must hold one", configPath, len(found))
	}
	file := path.Join(n.dir, name)
	if _, err := p.Tree.ReadText(file); err != nil {
		return nil, fmt.Errorf("configPath: %w", err)
	}
	problem := errors.New("holds no resource with an apiVersion and kind, or is left out by .krmignore or its file extension")
	if owner := p.enclosing(path.Dir(file)); owner != n {
		problem = fmt.Errorf("belongs to the subpackage %s", owner.dir)
	}
	return nil, fmt.Errorf("configPath %q %w", configPath, problem)
}

// referredConfig returns a copy of the one resource of the step's package that its configRef names.
func (s Step) referredConfig(resources []*resource.Resource) (*resource.Resource, error) {
	ref := s.Spec.ConfigRef
	if ref.Kind == "" || ref.Name == "" {
		return nil, errors.New("configRef needs a kind and a name")
	}
	var found *resource.Resource
	for _, r := range resources {
		if r.Package != s.Package || !matches(kpt.Selector{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name, Namespace: ref.Namespace}, r) {
			continue
		} else if found != nil {
			return nil, fmt.Errorf("configRef matches both %s and %s; add an apiVersion or a namespace", found.Position(), r.Position())
		}
		found = r
	}
	if found == nil {
		return nil, fmt.Errorf("configRef: the package has no %s %s", ref.Kind, path.Join(ref.Namespace, ref.Name))
	}
	return found.Clone(), nil
}

// currentConfig returns a copy of the step's config, with earlier steps' edits to it.
func (s Step) currentConfig(resources []*resource.Resource) (config *resource.Resource, err error) {
	if s.Config == nil {
		return nil, nil
	}
	switch {
	case s.Spec.ConfigRef != nil:
		if config, err = s.referredConfig(resources); err != nil {
			return nil, err
		}
	case s.Config.Path != "":
		for _, r := range resources {
			if r.Path == s.Config.Path && r.Package == s.Config.Package {
				config = r.Clone()
				break
			}
		}
	}
	if config == nil {
		config = s.Config.Clone()
	}
	return config, s.inlineScript(config)
}
