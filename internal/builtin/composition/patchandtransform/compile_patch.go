package patchandtransform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

const defaultPatchType = "FromCompositeFieldPath"

// resourceRoute says what a composed resource's patch reads and writes.
func (t *traits) resourceRoute(patchType string) (r route, ok bool) {
	switch patchType {
	case "FromCompositeFieldPath", "CombineFromComposite":
		return route{observedComposite, desiredResource}, true
	case "ToCompositeFieldPath", "CombineToComposite":
		return route{observedResource, desiredComposite}, true
	case "FromEnvironmentFieldPath", "CombineFromEnvironment":
		return route{environment, desiredResource}, t.hasEnvironment
	case "ToEnvironmentFieldPath", "CombineToEnvironment":
		return route{observedResource, environment}, t.hasEnvironment
	}
	return route{}, false
}

// environmentRoute does the same for a top-level patch, whose types were renamed twice.
func (t *traits) environmentRoute(patchType string) (r route, ok bool) {
	inward, outward := route{observedComposite, environment}, route{environment, desiredComposite}
	switch patchType {
	case "FromCompositeFieldPath", "CombineFromComposite":
		return inward, t.inOrder
	case "ToCompositeFieldPath", "CombineToComposite":
		return outward, t.inOrder
	case "ToEnvironmentFieldPath":
		return inward, !t.inOrder || t.typedEnvironment
	case "FromEnvironmentFieldPath":
		return outward, !t.inOrder || t.typedEnvironment
	case "CombineToEnvironment":
		return inward, !t.inOrder
	case "CombineFromEnvironment":
		return outward, !t.inOrder
	}
	return route{}, false
}

func (t *traits) compileResourcePatch(in plainPatch) (*patch, error) {
	return t.compileChecked(in, t.resourceRoute)
}

func (t *traits) compileEnvironmentPatch(in plainPatch) (*patch, error) {
	return t.compileChecked(in, t.environmentRoute)
}

// compileSecretPatch refuses nothing: such a patch fails only if it runs.
func (t *traits) compileSecretPatch(in plainPatch) *patch {
	p, _ := t.compilePatch(in, false) // Unchecked, a fault stays in the patch.
	p.route = route{observedComposite, desiredResource}
	if r, _ := t.resourceRoute(p.kind); r != p.route {
		p.optional = false
		p.fault = fmt.Errorf("the type must be FromCompositeFieldPath or CombineFromComposite, not %q", p.kind)
	}
	return p
}

func (t *traits) compileChecked(in plainPatch, routeOf func(string) (route, bool)) (*patch, error) {
	kind := cmp.Or(in.Type, defaultPatchType)
	r, ok := routeOf(kind)
	if !ok {
		return nil, fmt.Errorf("type: release %s has no patch of the type %q in this place", t.release, kind)
	}
	if err := t.checkPaths(in, isCombine(kind)); err != nil {
		return nil, err
	}
	// Since they began to check a combine, the releases check nothing after it.
	p, err := t.compilePatch(in, !isCombine(kind) || !t.inOrder)
	if err != nil {
		return nil, err
	}
	if p.fault != nil && t.inOrder {
		return nil, p.fault
	}
	p.route = r
	return p, nil
}

func isCombine(patchType string) bool { return strings.HasPrefix(patchType, "Combine") }

func (t *traits) checkPaths(in plainPatch, combines bool) error {
	absent := func(path *string) bool { return path == nil || (*path == "" && t.inOrder) }
	switch {
	case !combines && absent(in.FromFieldPath):
		return required("fromFieldPath")
	case !combines:
		return nil
	case in.Combine == nil:
		return required("combine")
	case absent(in.ToFieldPath):
		return required("toFieldPath")
	}
	for i, variable := range in.Combine.Variables {
		if absent(&variable.FromFieldPath) {
			return required(fmt.Sprintf("combine.variables[%d].fromFieldPath", i))
		}
	}
	return nil
}

// compilePatch builds all but the route. Unless checked is set, a bad transform
// or policy is no error until a value reaches it.
func (t *traits) compilePatch(in plainPatch, checked bool) (*patch, error) {
	from := valueOr(in.FromFieldPath, "")
	to := valueOr(in.ToFieldPath, from)
	policy := valueOr(in.Policy.FromFieldPath, "Optional")
	p := &patch{
		kind:     cmp.Or(in.Type, defaultPatchType),
		to:       fieldpath.Parse(to),
		optional: policy == "Optional",
		required: policy == "Required",
	}
	if checked && t.checksPolicies && !p.optional && !p.required {
		return nil, fmt.Errorf("policy.fromFieldPath must be Optional or Required, not %q", policy)
	}
	if isCombine(p.kind) {
		p.fault = p.setCombine(in.Combine)
	} else {
		p.from, p.wildcard = []fieldpath.Path{fieldpath.Parse(from)}, strings.Contains(to, "[*]")
	}
	for i, in := range in.Transforms {
		compiled, err := t.compileTransform(in, checked)
		if err != nil && checked {
			return nil, fmt.Errorf("transforms[%d].%w", i, err)
		}
		if err != nil {
			compiled = failing(err)
		}
		p.transforms = append(p.transforms, compiled)
	}
	if p.merge = t.compileMerge(p, valueOr(in.Policy.ToFieldPath, "Replace")); checked && p.merge.fault != nil {
		return nil, p.merge.fault
	}
	return p, nil
}

func (p *patch) setCombine(in *combineInput) error {
	switch {
	case in == nil:
		return required("combine")
	case len(in.Variables) == 0:
		return errors.New("combine.variables needs at least one item")
	}
	for _, variable := range in.Variables {
		p.from = append(p.from, fieldpath.Parse(variable.FromFieldPath))
	}
	switch {
	case in.Strategy != "string":
		return fmt.Errorf("combine.strategy must be string, not %q", in.Strategy)
	case in.String == nil:
		return required("combine.string")
	}
	p.format = &in.String.Format
	return nil
}

func (t *traits) compileMerge(p *patch, name string) mergePolicy {
	known := []string{"Replace", "MergeObject", "AppendArray"}
	if t.forceMerge {
		known = append(known, "MergeObjects", "MergeObjectsAppendArrays", "ForceMergeObjects", "ForceMergeObjectsAppendArrays")
	}
	combines := isCombine(p.kind)
	switch {
	case name == "Replace":
		return mergePolicy{}
	case combines && !t.mergesCombined:
		return mergePolicy{ignored: "a combine patch ignores policy.toFieldPath before release v0.8.0"}
	case !slices.Contains(known, name):
		return mergePolicy{fault: fmt.Errorf("policy.toFieldPath: release %s has %s, but not %q", t.release, strings.Join(known, ", "), name)}
	case p.wildcard && !t.forceMerge:
		return mergePolicy{ignored: "a patch to a wildcard ignores policy.toFieldPath before release v0.5.0"}
	}
	return mergePolicy{
		merges:   true,
		force:    !strings.HasPrefix(name, "Merge"),
		appends:  strings.Contains(name, "Append"),
		integers: t.forceMerge && !combines,
	}
}
