package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/resource"
)

// Leniency says what [Store.CheckResources] lets pass.
type Leniency struct {
	// SkipKinds has entries such as Deployment and apps/v1/Deployment.
	SkipKinds []string
	// MissingSchemas passes a kind that has none, and UnknownFields makes a warning of each of those.
	MissingSchemas, UnknownFields bool
}

// Finding is one thing that is wrong with a resource.
type Finding struct {
	Resource *resource.Resource
	// File and Line are where the field was read or, if it was not, what is around it. A function's new resource has neither.
	File string
	Line int
	// Field is empty for a finding about the whole resource.
	Field, Message string
	Warning        bool
	// NoSchema marks the finding of a kind that could not be checked.
	NoSchema bool
}

// Verdict is what came of checking resources.
type Verdict struct {
	// Findings are in the order of the resources, and then of their lines.
	Findings []Finding
	// Checked counts the resources that had a schema, and Invalid those that have a fault.
	Checked, Invalid int
	// Unchecked counts those that had none, and Kinds names their kinds.
	Unchecked int
	Kinds     []string
}

// mostFindings is how many are listed for one resource.
const mostFindings = 100

// CheckResources says why a cluster would refuse resources, and passes over those that are not meant for one.
func (s *Store) CheckResources(ctx context.Context, resources []*resource.Resource, lenient Leniency) (v Verdict, err error) {
	type outcome struct {
		findings       []Finding
		skipped, known bool
	}
	outcomes := make([]outcome, len(resources))
	err = parallel.EachIfMany(len(resources), func(i int) error {
		r, o := resources[i], &outcomes[i]
		if o.skipped = !r.IsForACluster() || lenient.skips(r); !o.skipped {
			o.findings, o.known = s.checkResource(ctx, r, lenient)
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return v, err
	}
	var lines resource.Lines
	missing := map[string]bool{}
	for i, o := range outcomes {
		if slices.ContainsFunc(o.findings, func(f Finding) bool { return !f.Warning }) {
			v.Invalid++
		}
		switch r := resources[i]; {
		case o.skipped:
		case o.known:
			v.Checked++
		default:
			v.Unchecked++
			if kind := r.Kind() + " of " + r.APIVersion(); !missing[kind] {
				missing[kind], v.Kinds = true, append(v.Kinds, kind)
				if !lenient.MissingSchemas {
					o.findings = append(o.findings, Finding{Resource: r, Field: "kind", Message: "there is no schema for " + kind, NoSchema: true})
				}
			}
		}
		for j := range o.findings {
			f := &o.findings[j]
			f.File, f.Line = lines.FindInText(f.Resource, f.Field)
		}
		slices.SortStableFunc(o.findings, func(a, b Finding) int { return a.Line - b.Line })
		v.Findings = append(v.Findings, o.findings...)
	}
	return v, nil
}

func (l Leniency) skips(r *resource.Resource) bool {
	return len(l.SkipKinds) > 0 && (slices.Contains(l.SkipKinds, r.Kind()) || slices.Contains(l.SkipKinds, r.APIVersion()+"/"+r.Kind()))
}

func (s *Store) checkResource(ctx context.Context, r *resource.Resource, lenient Leniency) (findings []Finding, known bool) {
	var faults, warnings []string
	o, err := manifest.ObjectOf(r.Root)
	if err == nil {
		faults, warnings, known, err = s.checkAny(ctx, o)
	}
	if err != nil {
		return []Finding{{Resource: r, Message: "it cannot be checked: " + err.Error()}}, true
	}
	if lenient.UnknownFields {
		faults = slices.DeleteFunc(faults, func(fault string) bool {
			unknown := strings.HasSuffix(fault, unknownField)
			if unknown {
				warnings = append(warnings, fault)
			}
			return unknown
		})
	}
	all := append(faults, warnings...)
	for i, text := range all[:min(len(all), mostFindings)] {
		f := Finding{Resource: r, Warning: i >= len(faults)}
		f.Field, f.Message = splitFault(text)
		findings = append(findings, f)
	}
	if len(all) > mostFindings {
		message := fmt.Sprintf("only %d of its %d findings are listed", mostFindings, len(all))
		findings = append(findings, Finding{Resource: r, Message: message, Warning: len(faults) <= mostFindings})
	}
	return findings, known
}

// splitFault parts "path: fault". A fault of the whole object has no path, and starts with words such as "Invalid value".
func splitFault(fault string) (path, message string) {
	if path, unknown := strings.CutSuffix(fault, unknownField); unknown {
		return path, strings.TrimPrefix(unknownField, ": ")
	}
	path, message, found := strings.Cut(fault, ": ")
	if fields, _, _ := strings.Cut(path, "["); !found || strings.Contains(fields, " ") {
		return "", fault
	}
	return path, message
}

// checkAny is [Store.Check], and also knows Crossplane's Compositions and XRDs.
func (s *Store) checkAny(ctx context.Context, o *structpb.Struct) (faults, warnings []string, known bool, err error) {
	faults, known, err = s.Check(ctx, o)
	id := object.Identify(o)
	if known || err != nil || id.Group() != crossplane.APIExtensionsGroup {
		return faults, nil, known, err
	}
	switch {
	case id.Kind == crossplane.CompositionKind && object.Field(o, "spec", "pipeline") != nil:
		faults, warnings = CheckComposition(ctx, o)
		return faults, warnings, true, nil
	case id.Kind == crossplane.DefinitionKind:
		var d crossplane.Definition
		if decode(o, &d) != nil {
			return checkManifest[definitionSpec](ctx, o, id.APIVersion), nil, true, nil
		}
		faults, warnings = CheckDefinition(ctx, o, &d)
		return faults, warnings, true, nil
	}
	return faults, nil, false, nil
}
