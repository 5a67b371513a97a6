package render

import (
	"fmt"

	"github.com/fnpipe/fnpipe/resource"
)

// Add gives the root package further resources, which are in none of its files. It comes before [Package.Run].
func (p *Package) Add(resources []*resource.Resource) {
	for _, r := range resources {
		r.Package, r.Index = ".", resource.NoIndex // so that its path cannot clash with a file's
	}
	p.root.resources = append(p.root.resources, resources...)
}

// UnmarkedConfigs returns a warning for each step's config that would go to a cluster with these resources.
// As in "kpt live apply", being a step's config does not make a resource local.
func (p *Package) UnmarkedConfigs(resources []*resource.Resource) (warnings []string) {
	isConfig := map[string]bool{}
	for _, n := range p.order {
		for _, step := range n.steps {
			if step.Config != nil && step.Config.Path != "" {
				isConfig[step.Config.Position()] = true
			}
		}
	}
	for _, r := range resources {
		if len(isConfig) > 0 && isConfig[r.Position()] && r.IsForACluster() && r.Annotation(resource.LocalConfigAnnotation) == "" {
			warnings = append(warnings, fmt.Sprintf(`%s: this config of a step is printed too; annotate it with %s: "true" to leave it out, or "false" to mean that`,
				r.Position(), resource.LocalConfigAnnotation))
		}
	}
	return warnings
}
