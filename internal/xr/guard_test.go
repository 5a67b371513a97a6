package xr_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// guarded returns a rig at rest under the default policy, with the ConfigMaps a, b and c.
func guarded(t *testing.T) *rig {
	r := newRig(t, xr.Own)
	r.composition.Spec.ResourceRemoval, r.reconciler.Grace = "", time.Minute
	r.reconciler.Definition = &crossplane.Definition{APIVersion: crossplane.OwnAPIVersion}
	r.revision = xr.Revision{Name: "c-1", Packages: []string{"fn:v1"}, Releases: "first"}
	r.expect("a b c", "")
	return r
}

// expect makes a pass that desires some ConfigMaps. want has the verdict of each other one.
func (r *rig) expect(desired, want string) *xr.Result {
	r.t.Helper()
	r.desired = nil
	for name := range strings.FieldsSeq(desired) {
		r.desired = append(r.desired, name+"=ConfigMap/"+name)
	}
	result := r.pass()
	if got := verdicts(result); got != want || result.Failure != nil {
		r.t.Fatalf("desiring %q gives %q, want %q (failure: %v)", desired, got, want, result.Failure)
	}
	return result
}

func verdicts(result *xr.Result) string {
	var list []string
	for _, r := range append(result.Deleted, result.Replaced...) {
		list = append(list, fmt.Sprint("-", r.ID.Name, ":", r.Verdict))
	}
	for _, r := range result.Held {
		list = append(list, fmt.Sprint(r.ID.Name, ":", r.Verdict))
	}
	return strings.Join(list, " ")
}

func (r *rig) editSpec() {
	r.edits++
	r.edit(app, fmt.Sprintf(`{metadata: {generation: %d}, spec: {edit: %[1]d}}`, 1+r.edits))
}

func (r *rig) editPipeline() {
	r.edits++
	r.composition.Spec.Pipeline = []crossplane.PipelineStep{{Step: fmt.Sprint("edit-", r.edits)}}
	r.revision.Name = fmt.Sprint("c-", 1+r.edits)
}

func (r *rig) approve(value string) {
	r.composition.Metadata.Annotations = map[string]string{cluster.ApprovalAnnotation: value}
}

func (r *rig) wait(d time.Duration) { r.reconciler.Now = r.reconciler.Now.Add(d) }

func (r *rig) condition(conditionType string) string {
	conditions, _ := object.Conditions(r.get(app))
	for _, c := range conditions {
		if c.Type == conditionType {
			return c.Status + " " + c.Reason + " " + c.Message
		}
	}
	return ""
}

func (r *rig) wantCondition(conditionType string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if got := r.condition(conditionType); !strings.Contains(got, part) {
			r.t.Fatalf("%s is %q, which lacks %q", conditionType, got, part)
		}
	}
}

// require makes the function ask for the ConfigMap "settings".
func (r *rig) require() {
	r.respond = func(_ *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) {
		rsp.Requirements = &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{
			"settings": {ApiVersion: "v1", Kind: "ConfigMap", Namespace: new("shop"), Match: &fnv1.ResourceSelector_MatchName{MatchName: "settings"}},
		}}
	}
	r.Put(r.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: settings}}`))
	r.expect("a b c", "")
}

// The reconciler keeps nothing between passes, so each of these also stands for a restart before every pass.
func TestGuarded(t *testing.T) {
	for name, play := range map[string]func(*rig){
		"an edit of the spec deletes at once, even all": func(r *rig) {
			r.editSpec()
			r.expect("", "-a:SpecChanged -b:SpecChanged -c:SpecChanged")
		},
		"an edit whose deletion failed is remembered": func(r *rig) {
			r.editSpec()
			r.desired, r.fail = r.desired[:2], refusing("delete ConfigMap/c", errCrash)
			r.pass()
			r.fail = nil
			r.expect("a b", "-c:SpecChanged")
		},
		"an edit waits for the revision that is on its way": func(r *rig) {
			r.editSpec()
			r.revision.Superseded = true
			r.expect("a", "b:AwaitingRollout c:AwaitingRollout")
			r.editPipeline()
			r.revision.Superseded = false
			r.expect("a b", "-c:SpecChanged")
		},
		"an edit of the settings is none of the spec": func(r *rig) {
			r.edit(app, `{metadata: {generation: 9}, spec: {crossplane: {compositionUpdatePolicy: Manual}}}`)
			r.expect("a b", "c:GracePeriod")
		},
		"a new pipeline holds, through time and edits, until it is approved": func(r *rig) {
			r.editPipeline()
			approval := r.expect("a b", "c:NewRevision").Held[0].Approval
			r.wantCondition(xr.HeldCondition, "True NewRevision", "ConfigMap shop/c", "approve-deletion="+approval)
			r.wait(time.Hour)
			r.editSpec()
			r.expect("a", "-b:SpecChanged c:NewRevision")
			r.approve("other, " + approval)
			r.expect("a", "-c:Approved")
			if r.expect("a", ""); r.condition(xr.HeldCondition) != "" {
				r.t.Error("the condition stays")
			}
		},
		"an approval can come with its change, and covers no later one": func(r *rig) {
			r.editPipeline()
			r.approve(xr.Digest(r.composition.Spec.Pipeline))
			r.expect("a b", "-c:Approved")
			r.revision.Name, r.revision.Releases = "c-moved", "a moved tag"
			if approval := r.expect("a", "b:NewRevision").Held[0].Approval; approval != "c-moved" {
				r.t.Errorf("the approval is %q", approval)
			}
			r.editPipeline()
			r.approve("c-moved")
			r.expect("a", "b:NewRevision")
			r.approve(r.revision.Name)
			r.expect("a", "-b:Approved")
		},
		"a new package is approved by its name": func(r *rig) {
			r.approve("fn:v1," + xr.Digest(r.composition.Spec.Pipeline))
			r.revision = xr.Revision{Name: "c-2", Packages: []string{"fn:v2"}, Releases: "second"}
			r.expect("a b", "c:NewRevision")
			r.approve("fn:v2")
			r.expect("a b", "-c:Approved")
		},
		"a revision that differs only in its labels is no cause": func(r *rig) {
			r.revision.Name = "c-relabelled"
			r.editSpec()
			r.expect("a b", "-c:SpecChanged")
		},
		"a revision and an edit at once hold": func(r *rig) {
			r.editPipeline()
			r.editSpec()
			r.expect("a b", "c:NewRevision")
		},
		"a revision is blamed though its status was lost": func(r *rig) {
			r.editPipeline()
			r.fail = refusing("status", errCrash)
			r.expect("a b", "c:NewRevision")
			r.fail = nil
			r.editSpec()
			r.expect("a b", "c:NewRevision")
		},
		"a revision is blamed for what follows it closely": func(r *rig) {
			r.editPipeline()
			r.expect("a b c", "")
			r.wait(time.Second)
			r.expect("a b", "c:NewRevision")
			r.wait(time.Minute)
			r.expect("a", "b:GracePeriod c:NewRevision")
		},
		"an approved revision gives no other cause a short cut": func(r *rig) {
			r.require()
			r.editPipeline()
			r.approve(r.revision.Name)
			r.Remove(configMap("settings"))
			r.expect("a b", "c:GracePeriod")
			r.expect("a", "b:GracePeriod c:GracePeriod")
		},
		"what is desired again is kept": func(r *rig) {
			r.editPipeline()
			r.expect("", "a:NewRevision b:NewRevision c:NewRevision")
			r.editPipeline()
			r.expect("a b c", "")
		},
		"another input deletes after the grace period, which starts anew each time": func(r *rig) {
			r.expect("a b", "c:GracePeriod")
			r.wait(50 * time.Second)
			r.expect("a b c", "")
			r.expect("a b", "c:GracePeriod")
			r.wait(50 * time.Second)
			r.editSpec()
			if due := r.expect("a b", "c:GracePeriod").Due; due != 10*time.Second {
				r.t.Errorf("the next pass is due in %s", due)
			}
			r.wait(10 * time.Second)
			r.expect("a b", "-c:GracePeriodOver")
		},
		"a revision ends a grace period in a hold": func(r *rig) {
			r.expect("a b", "c:GracePeriod")
			r.editPipeline()
			r.wait(time.Hour)
			r.expect("a b", "c:NewRevision")
		},
		"nothing desired holds, whatever the Composition approves": func(r *rig) {
			r.approve(r.revision.Name)
			r.expect("a", "b:GracePeriod c:GracePeriod")
			r.wait(time.Hour)
			r.expect("", "a:NothingDesired b:NothingDesired c:NothingDesired")
			r.edit(app, `metadata: {annotations: {fnpipe.dev/approve-deletion: `+object.UID(r.get(configMap("b")))+`}}`)
			r.expect("a", "-b:Approved c:GracePeriod")
		},
		"a required resource that went is not excused by an edit": func(r *rig) {
			r.require()
			r.Remove(configMap("settings"))
			r.editSpec()
			r.expect("a b", "c:GracePeriod")
		},
		"a spec that its schema changed holds": func(r *rig) {
			r.approve(r.revision.Name)
			r.edit(app, `spec: {defaulted: true}`)
			r.approve(r.expect("a b", "c:NewDefinition").Held[0].Approval)
			r.expect("a b", "-c:Approved")
		},
		"what follows closely on a new schema holds": func(r *rig) {
			r.edit(app, `spec: {defaulted: true}`)
			r.expect("a b c", "")
			r.approve(r.expect("a b", "c:NewRevision").Held[0].Approval)
			r.expect("a b", "-c:Approved")
		},
		"with no record, as after an upgrade, only what is undesired is held": func(r *rig) {
			r.Put(xr.WithoutRecord(r.get(app)))
			r.expect("a b c", "")
			r.Put(xr.WithoutRecord(r.get(app)))
			r.editSpec()
			r.approve(r.expect("a b", "c:NewRevision").Held[0].Approval)
			r.expect("a b", "-c:Approved")
		},
		"leaving RequireApproval releases nothing": func(r *rig) {
			r.composition.Spec.ResourceRemoval = cluster.RemovalRequireApproval
			r.editSpec()
			r.expect("a b", "c:AwaitingApproval")
			r.composition.Spec.ResourceRemoval = cluster.RemovalGuarded
			r.expect("a b", "c:AwaitingApproval")
			r.composition.Spec.ResourceRemoval = cluster.RemovalAutomatic
			r.expect("a b", "-c:Automatic")
		},
		"a prediction does not wait": func(r *rig) {
			r.reconciler.Predicts = true
			r.expect("a b", "-c:GracePeriodOver")
			r.expect("", "a:NothingDesired b:NothingDesired")
		},
	} {
		t.Run(name, func(t *testing.T) { play(guarded(t)) })
	}
}

func TestFunctionsDoNotSeeOrWriteTheRecord(t *testing.T) {
	r := guarded(t)
	r.respond = func(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) {
		if seen := req.GetObserved().GetComposite().GetResource(); xr.RecordOf(seen) != nil {
			t.Errorf("the function sees %v", seen)
		}
		rsp.Desired.Composite = &fnv1.Resource{Resource: r.parse(`status: {fnpipe: {version: 1, pipeline: forged}}`)}
	}
	r.expectWrites("apply ConfigMap/a, apply ConfigMap/b, apply ConfigMap/c")
}

func TestTheCapOnResources(t *testing.T) {
	r := guarded(t)
	r.reconciler.MaxResources = 3
	r.expect("a b c", "")
	r.desired = append(r.desired, "d=ConfigMap/d")
	r.expectWrites("status")
	r.wantCondition("Synced", "False", "it desires 4 resources", "at most 3")
}

func TestAComposedXRGoesByWhyItsSpecChanged(t *testing.T) {
	const now, before = "2024-01-01T00:00:00Z", "2023-12-31T00:00:00Z"
	for _, c := range []struct{ parent, root, want string }{
		{``, `editedAt: "` + now + `"`, "-c:SpecChanged"},
		{``, `editedAt: "` + now + `", generation: 7`, "c:GracePeriod"},
		{`editedAt: "` + now + `"`, `editedAt: "` + before + `", revisedAt: "` + before + `"`, "c:GracePeriod"},
		{`revisedAt: "` + now + `"`, `editedAt: "` + now + `"`, "c:NewParentRevision"},
		{`lostAt: "` + now + `"`, `editedAt: "` + now + `"`, "c:GracePeriod"},
		{``, `revisedAt: "` + now + `"`, "c:NewParentRevision"},
		{``, `revisedAt: "` + now + `", approved: true`, "-c:Approved"},
	} {
		r := guarded(t)
		composedBy := func(owner string) string {
			return fmt.Sprintf(`annotations: {crossplane.io/composition-resource-name: part},
  ownerReferences: [{apiVersion: example.org/v1, kind: App, name: %s, uid: %[1]s, controller: true}]`, owner)
		}
		const ancestor = `{apiVersion: example.org/v1, kind: App, metadata: {namespace: shop, name: %s, uid: %[1]s, %s}, status: {fnpipe: {version: 1, %s}}}`
		r.Put(r.parse(fmt.Sprintf(ancestor, "root", "", c.root)))
		r.Put(r.parse(fmt.Sprintf(ancestor, "parent", composedBy("root"), c.parent)))
		r.edit(app, `metadata: {`+composedBy("parent")+`}`)
		r.editSpec()
		if r.expect("a b", c.want); c.want == "c:NewParentRevision" {
			r.wait(time.Hour)
			r.expect("a b", c.want)
		}
	}
}

// Users commit these digests as approvals, and clusters store them, so they may never change.
func TestDigestsAreStable(t *testing.T) {
	r := guarded(t)
	r.composition.Spec.Pipeline[0].Input = map[string]any{"b": 1, "a": []any{"x"}}
	r.editSpec()
	record := xr.RecordOf(r.expect("a b c", "").Composite)
	if got := record.Pipeline + " " + record.Spec + " " + record.Refs; got != "ddfe3dcbebfedb80 3fc747a2c629f8b8 36029d74a588a830" {
		t.Errorf("the digests are %s", got)
	}
}
