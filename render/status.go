package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Changes returns what to write for an outcome. The root Kptfile gets kpt's render
// status if withStatus is set or it has a Rendered condition already.
func (p *Package) Changes(outcome Outcome, withStatus bool) ([]resource.Change, error) {
	resources, changesFor := outcome.Resources, p.Tree.Changes
	if outcome.Err != nil {
		changesFor = p.Tree.ChangesWithin
	}
	changes, err := changesFor(resources)
	if err != nil || !withStatus && renderedCondition(p.pristineKptfile) == nil {
		return changes, err
	}

	isKptfile := func(r *resource.Resource) bool { return r.File() == kpt.FileName && r.Kind() == kpt.Kind }
	kptfile := p.pristineKptfile
	if i := slices.IndexFunc(resources, isKptfile); i >= 0 {
		kptfile = resources[i]
	}
	status := statusOf(outcome)
	// A second render reports other results, such as "0 values changed", that are no reason to write.
	if outcome.Err == nil && len(changes) == 0 && recordsSuccessOf(kptfile, status) {
		return nil, nil
	}
	if err := setStatus(kptfile, status, outcome.Err); err != nil {
		return nil, resource.AtFile(kpt.FileName, err)
	}
	own, err := p.Tree.ChangesWithin([]*resource.Resource{kptfile})
	return append(own, slices.DeleteFunc(changes, func(c resource.Change) bool { return c.Name == kpt.FileName })...), err
}

func renderedCondition(kptfile *resource.Resource) *yamltree.Node {
	for _, condition := range kptfile.Root.Get("status", "conditions").Items() {
		if condition.Get("type").Text() == kpt.RenderedCondition {
			return condition
		}
	}
	return nil
}

func recordsSuccessOf(kptfile *resource.Resource, status kpt.RenderStatus) bool {
	var recorded kpt.RenderStatus
	if renderedCondition(kptfile).Get("status").Text() != "True" || kptfile.Root.Get("status", "renderStatus").Decode(&recorded) != nil {
		return false
	}
	same := func(a, b kpt.StepResult) bool {
		return a.Name == b.Name && a.Image == b.Image && a.Exec == b.Exec && a.When == b.When
	}
	return slices.EqualFunc(recorded.MutationSteps, status.MutationSteps, same) &&
		slices.EqualFunc(recorded.ValidationSteps, status.ValidationSteps, same)
}

func statusOf(outcome Outcome) (status kpt.RenderStatus) {
	for _, report := range outcome.Reports {
		result := report.result()
		result.Name, result.When = report.Step.Name, report.Step.Spec.When
		for _, r := range result.Results {
			if r.Severity == kpt.SeverityError {
				result.ErrorResults = append(result.ErrorResults, r)
			}
		}
		if report.Err != nil {
			status.ErrorSummary = fmt.Sprintf("%s: %v", cmp.Or(result.Name, result.Image, result.Exec), report.Err)
		}
		if report.Step.Validator {
			status.ValidationSteps = append(status.ValidationSteps, result)
		} else {
			status.MutationSteps = append(status.MutationSteps, result)
		}
	}
	return status
}

func (r Report) result() kpt.StepResult {
	ref := r.Step.Function
	result := kpt.StepResult{Exec: ref.Exec, Stderr: r.Stderr, ExitCode: r.ExitCode(), Results: r.Results, Skipped: r.Skipped}
	switch {
	case ref.IsID():
		result.Image = strings.TrimSuffix(ref.ID+":"+r.Choice.Version(), ":")
	case ref.Folder != "":
		result.Exec = ref.ID
	case ref.Tag.IsConstraint():
		result.Image = ref.Repository + ":" + r.Choice.Version()
	case ref.Exec == "":
		result.Image = ref.String()
	}
	if _, exited := errors.AsType[*function.ExitError](r.Err); r.Err != nil && !exited {
		result.ExecutionError = r.Err.Error()
	}
	return result
}

// ResultList returns what kpt writes to --results-dir.
func ResultList(reports []Report, failed bool) kpt.FunctionResultList {
	list := kpt.FunctionResultList{APIVersion: kpt.APIVersion, Kind: "FunctionResultList", Metadata: kpt.Metadata{Name: "fnresults"}}
	if failed {
		list.ExitCode = 1
	}
	for _, report := range reports {
		result := report.result()
		// This file has no executionError, and a builtin's error is what its image would print.
		result.Stderr, result.ExecutionError = strings.TrimSpace(result.Stderr+"\n"+result.ExecutionError), ""
		list.Items = append(list.Items, result)
	}
	return list
}

func setStatus(kptfile *resource.Resource, renderStatus kpt.RenderStatus, failure error) error {
	condition := kpt.Condition{Type: kpt.RenderedCondition, Status: "True", Reason: "RenderSuccess"}
	if failure != nil {
		condition = kpt.Condition{Type: kpt.RenderedCondition, Status: "False", Reason: "RenderFailed", Message: failure.Error()}
	}
	conditionNode, err := yamltree.FromValue(condition)
	if err != nil {
		return err
	}
	stepsNode, err := yamltree.FromValue(renderStatus)
	if err != nil {
		return err
	}
	status, err := kptfile.Root.EnsureMap("status")
	if err != nil {
		return err
	}
	comments := status.Comments()

	if old := renderedCondition(kptfile); old != nil {
		old.Replace(yamltree.Reconcile(old, conditionNode))
	} else if conditions := status.Edit("conditions"); conditions.Kind() == yamltree.Sequence {
		conditions.Append(conditionNode)
	} else {
		status.Set("conditions", yamltree.List(conditionNode))
	}
	switch old := status.Get("renderStatus"); {
	case stepsNode.Len() == 0:
		status.Delete("renderStatus")
	case old != nil:
		status.Set("renderStatus", yamltree.Reconcile(old, stepsNode))
	default:
		status.Set("renderStatus", stepsNode)
	}

	// A comment on a field that is gone moves to the line of "status:".
	kept := status.Comments()
	if orphans := slices.DeleteFunc(comments, func(c string) bool { return slices.Contains(kept, c) }); len(orphans) > 0 {
		status.SetComment(status.Comment() + " " + strings.Join(orphans, " "))
	}
	return nil
}
