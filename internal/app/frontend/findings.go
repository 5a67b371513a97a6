package frontend

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/findings"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
)

// maxReportedLog is how much of the end of a failed function's standard error a finding has.
const maxReportedLog = 4 << 10

// Findings collects those of one package. Their lines are those of the files as they were read. A nil one collects nothing.
type Findings struct {
	Dir  string
	List []findings.Finding

	lines resource.Lines
	// explained is set once the list has the cause of a failure.
	explained bool
}

// Warn adds a warning, which may start with its place.
func (f *Findings) Warn(text string) {
	if f != nil {
		f.List = append(f.List, findings.Finding{Severity: findings.Warning, Rule: findings.RuleInput, Message: text}.Placed(f.Dir))
	}
}

// Add adds findings that have their places.
func (f *Findings) Add(found []findings.Finding) {
	if f != nil {
		f.List = append(f.List, found...)
		f.explained = f.explained || slices.ContainsFunc(found, func(one findings.Finding) bool { return one.Severity == findings.Error })
	}
}

// Fail adds what the package failed of, unless the list has that.
func (f *Findings) Fail(err error) {
	if f != nil && !f.explained {
		f.List = append(f.List, findings.FromError(f.Dir, err)...)
	}
}

// Stale adds the files that would change, each at its first line that would.
func (f *Findings) Stale(severity findings.Severity, changes []resource.Change) {
	if f == nil {
		return
	}
	for _, c := range changes {
		found := findings.Finding{
			Severity: severity, Rule: findings.RuleStale, File: filepath.Join(f.Dir, c.Name),
			Message: fmt.Sprintf("a render would %s this file; run \"fnpipe render %s\"", Verb(c), f.Dir),
		}
		if !c.Created {
			same := 0
			for same < min(len(c.Before)-1, len(c.After)) && c.Before[same] == c.After[same] {
				same++
			}
			found.Line = 1 + strings.Count(c.Before[:same], "\n")
		}
		f.List = append(f.List, found)
	}
}

// Step adds a step's results and its failure, before the next step runs. What is about no file is placed at the step.
func (f *Findings) Step(report render.Report) {
	if f == nil {
		return
	}
	file, line := findings.SplitPosition(report.Step.Position)
	atStep := findings.Finding{Rule: report.Step.Label(), Step: cmp.Or(report.Step.Name, report.Step.Label()), File: filepath.Join(f.Dir, file), Line: line}
	var index resourceIndex
	for _, result := range report.Results {
		if index == nil && (result.File != nil || result.ResourceRef != nil) {
			index = indexOf(report.Resources)
		}
		f.List = append(f.List, f.ofResult(atStep, result, index.find(result)))
	}
	if report.Err == nil {
		return
	}
	atStep.Severity, atStep.Message = findings.Error, report.Err.Error()
	failure := atStep.Placed(f.Dir)
	failure.Message = fmt.Sprintf("step %s failed: %s", failure.Step, failure.Message)
	if log := strings.TrimSpace(report.Stderr); log != "" {
		failure.Message += "\n" + strings.ToValidUTF8(log[max(len(log)-maxReportedLog, 0):], "")
	}
	f.List, f.explained = append(f.List, failure), true
}

func (f *Findings) ofResult(found findings.Finding, result function.Result, about *resource.Resource) findings.Finding {
	found.Severity, found.Message = findings.Info, strings.TrimSpace(result.Message)
	if result.Severity == kpt.SeverityError || result.Severity == kpt.SeverityWarning {
		found.Severity = findings.Severity(result.Severity)
	}
	if ref := result.ResourceRef; ref != nil {
		found.Resource = strings.TrimSpace(ref.Kind + " " + path.Join(ref.Namespace, ref.Name))
	}
	if result.Field != nil {
		found.Field = result.Field.Path
	}
	if about != nil {
		if file, line := f.lines.Find(about, found.Field); file != "" {
			found.File, found.Line = filepath.Join(f.Dir, file), line
		}
	}
	return found.Placed(f.Dir)
}

// resourceIndex has resources by their place, and by their kind and name.
type resourceIndex map[any][]*resource.Resource

func indexOf(resources []*resource.Resource) resourceIndex {
	index := resourceIndex{}
	for _, r := range resources {
		for _, key := range []any{kpt.File{Path: r.Path, Index: max(r.Index, 0)}, kpt.ResourceRef{Kind: r.Kind(), Name: r.Name()}} {
			index[key] = append(index[key], r)
		}
	}
	return index
}

// find returns nil unless exactly one resource fits. A result's path does not say which subpackage it is in.
func (index resourceIndex) find(result function.Result) *resource.Resource {
	var fitting []*resource.Resource
	if result.File != nil {
		fitting = index[*result.File]
	}
	if ref := result.ResourceRef; ref != nil {
		isOther := func(r *resource.Resource) bool {
			return ref.Kind != "" && r.Kind() != ref.Kind || ref.Name != "" && r.Name() != ref.Name || ref.Namespace != "" && r.Namespace() != ref.Namespace
		}
		if fitting = slices.DeleteFunc(slices.Clone(fitting), isOther); len(fitting) == 0 {
			fitting = slices.DeleteFunc(slices.Clone(index[kpt.ResourceRef{Kind: ref.Kind, Name: ref.Name}]), isOther)
		}
	}
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0]
}
