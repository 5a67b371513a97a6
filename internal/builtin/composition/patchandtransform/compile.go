package patchandtransform

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

// program is a checked input, with its paths parsed and its patch sets inlined.
type program struct {
	*traits
	environment   []*patch
	templates     []*template
	secretRef     secretRef
	secretPatches []*patch
	// warnings are about the input itself, so they hold for every composite.
	warnings []string
	ttl      *time.Duration
}

// template makes one composed resource, or patches an earlier step's if it has no base.
type template struct {
	name    string
	base    *structpb.Struct
	patches []*patch
	details []detail
	checks  []check
}

func required(field string) error { return fmt.Errorf("%s is required", field) }

// compileAll compiles a list. Each error starts with a field name, so that the
// callers' prefixes add up to its path.
func compileAll[In, Out any](field string, items []In, compile func(In) (Out, error)) ([]Out, error) {
	out := make([]Out, len(items))
	for i, item := range items {
		var err error
		if out[i], err = compile(item); err != nil {
			return nil, fmt.Errorf("%s[%d].%w", field, i, err)
		}
	}
	return out, nil
}

func (t *traits) compile(in *input) (xfn.Program, error) {
	if len(in.Resources) == 0 && (!t.typedEnvironment || len(in.Environment.Patches) == 0) {
		return nil, required("resources")
	}
	sets := map[string][]*patch{}
	for i, set := range in.PatchSets {
		if set.Name == "" {
			return nil, required(fmt.Sprintf("patchSets[%d].name", i))
		}
		var err error
		if sets[set.Name], err = compileAll(fmt.Sprintf("patchSets[%d].patches", i), set.Patches, t.compileResourcePatch); err != nil {
			return nil, err
		}
		for j, p := range sets[set.Name] {
			p.label = fmt.Sprintf("patch %d of the patch set %q", j, set.Name)
		}
	}
	p := &program{traits: t, secretRef: in.SecretRef.secretRef}
	if in.TTL != "" {
		if _, err := inputTTL.In(t.release); err != nil {
			return nil, err
		}
		ttl, err := time.ParseDuration(in.TTL)
		if err != nil {
			return nil, fmt.Errorf("ttl: %w", err)
		}
		p.ttl = &ttl
	}
	var err error
	if p.templates, err = compileAll("resources", in.Resources, func(r resourceInput) (*template, error) {
		return p.compileTemplate(r, sets)
	}); err != nil {
		return nil, err
	}
	if p.environment, err = compileAll("environment.patches", in.Environment.Patches, t.compileEnvironmentPatch); err != nil {
		return nil, err
	}
	for _, in := range in.SecretRef.Patches {
		p.secretPatches = append(p.secretPatches, t.compileSecretPatch(in))
	}
	labelPatches(p.environment, "environment.patches")
	labelPatches(p.secretPatches, "writeConnectionSecretToRef.patches")
	t.order(p.environment)
	p.warnOfSharedNames()
	return p.run, nil
}

func labelPatches(patches []*patch, field string) {
	for i, p := range patches {
		p.label = fmt.Sprintf("%s[%d]", field, i)
	}
}

// order groups patches by direction, in the releases that run them so.
func (t *traits) order(patches []*patch) {
	if !t.inOrder {
		slices.SortStableFunc(patches, func(a, b *patch) int { return a.phase() - b.phase() })
	}
}

func (p *program) compileTemplate(in resourceInput, sets map[string][]*patch) (*template, error) {
	if in.Name == "" {
		return nil, required("name")
	}
	out := &template{name: in.Name}
	var err error
	if out.base, err = p.compileBase(in); err != nil {
		return nil, err
	}
	for i, in := range in.Patches {
		if in.Type == "PatchSet" {
			set, ok := sets[in.PatchSetName]
			if !ok {
				return nil, fmt.Errorf("patches[%d].patchSetName: there is no patch set named %q", i, in.PatchSetName)
			}
			out.patches = append(out.patches, set...)
			continue
		}
		compiled, err := p.compileResourcePatch(in.plainPatch)
		if err != nil {
			return nil, fmt.Errorf("patches[%d].%w", i, err)
		}
		compiled.label = fmt.Sprintf("patches[%d]", i)
		out.patches = append(out.patches, compiled)
	}
	p.order(out.patches)
	if out.details, err = compileAll("connectionDetails", in.ConnectionDetails, compileDetail); err != nil {
		return nil, err
	}
	out.checks, err = compileAll("readinessChecks", in.ReadinessChecks, compileCheck)
	return out, err
}

func (p *program) compileBase(in resourceInput) (*structpb.Struct, error) {
	base := in.Base.GetStructValue()
	if in.Base != nil && !object.HasKind(base) {
		return nil, errors.New("base must be an object with a kind and a well-formed apiVersion")
	}
	if base == nil || p.keepsBaseName {
		return base, nil
	}
	if object.Text(base, "metadata", "name")+object.Text(base, "metadata", "namespace") != "" {
		p.warnings = append(p.warnings, fmt.Sprintf(
			"resource %q: release %s drops a base's name and namespace; set them with a patch, or use v0.4.0 or later", in.Name, p.release))
	}
	return withIdentity(base, "", ""), nil
}

func (p *program) warnOfSharedNames() {
	seen := map[string]bool{}
	for _, t := range p.templates {
		if seen[t.name] && t.base != nil {
			p.warnings = append(p.warnings, fmt.Sprintf("two resources are named %q; the later one replaces the earlier", t.name))
		}
		seen[t.name] = true
	}
}
