package xr_test

import (
	"fmt"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

func TestAdoption(t *testing.T) {
	const named = "annotations: {crossplane.io/composition-resource-name: a}"
	for metadata, adopted := range map[string]bool{
		"labels: {app.kubernetes.io/managed-by: Helm}": false,
		named:                                  false,
		"labels: {crossplane.io/composite: x}": false,
		"labels: {crossplane.io/composite: other}, " + named:                                    false,
		"annotations: {fnpipe.dev/adopt: App/other}":                                            false,
		"labels: {crossplane.io/composite: x}, " + named:                                        true,
		"annotations: {fnpipe.dev/adopt: App/x}":                                                true,
		`annotations: {fnpipe.dev/adopt: "*"}`:                                                  true,
		`annotations: {fnpipe.dev/adopt: "*"}, ownerReferences: [{uid: u-2, controller: true}]`: false,
	} {
		r := newRig(t, xr.Own, "a=ConfigMap/a")
		r.Put(r.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: a, ` + metadata + `}}`))
		r.edit(app, `spec: {crossplane: {resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: a, resourceName: a}]}}`)
		result := r.pass()
		if owner := object.Text(object.Controller(r.get(configMap("a"))), "uid"); (owner == "u-1") != adopted || (result.Failure == nil) != adopted {
			t.Errorf("with %s, its controller is %q, and the failure %v", metadata, owner, result.Failure)
		}
		r.edit(app, `metadata: {deletionTimestamp: "2024-01-01T00:00:00Z"}`)
		if r.pass(); (r.get(configMap("a")) == nil) != adopted {
			t.Errorf("with %s, deleting the XR wrote %q", metadata, r.log)
		}
	}
}

func TestAdoptingAConnectionSecret(t *testing.T) {
	for fields, adopted := range map[string]bool{
		`data: {password: b3RoZXI=}`: false,
		`data: {password: bWluZQ==}`: true,
		`data: {password: b3RoZXI=}, metadata: {labels: {crossplane.io/composite: x}}`: true,
	} {
		r := newRig(t, xr.Own)
		r.respond = func(_ *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) {
			rsp.Desired.Composite = &fnv1.Resource{ConnectionDetails: map[string][]byte{"password": []byte("mine")}}
		}
		r.edit(app, `spec: {writeConnectionSecretToRef: {name: login}}`)
		r.Put(object.Merge(r.parse(`{apiVersion: v1, kind: Secret, type: connection.crossplane.io/v1alpha1, metadata: {namespace: shop, name: login}}`), r.parse("{"+fields+"}")))
		if result := r.pass(); (result.Failure == nil) != adopted {
			t.Errorf("with %s, the failure is %v", fields, result.Failure)
		}
	}
}

// replace drops all that the controller keeps outside the status.
func (r *rig) replace() {
	r.Put(object.WithFinalizers(object.Set(r.get(app), nil, "spec", "crossplane"), nil))
}

func TestLostReferencesAreRecovered(t *testing.T) {
	r := guarded(t)
	r.editPipeline()
	r.expect("a b", "c:NewRevision")
	r.Put(r.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: foreign, ownerReferences: [{uid: u-1, controller: true}]}}`))
	r.replace()
	r.desired = []string{"a=ConfigMap/", "b=ConfigMap/"}
	r.respond = func(req *fnv1.RunFunctionRequest, _ *fnv1.RunFunctionResponse) {
		if seen := req.GetObserved().GetResources(); len(seen) != 3 {
			t.Errorf("the function sees %v", seen)
		}
	}
	result := r.expectWrites("patch, apply ConfigMap/a, apply ConfigMap/b")
	if refs := xr.Refs(result.Composite, nil); len(refs) != 3 || verdicts(result) != "c:NewRevision" {
		t.Errorf("the references are %v, and the verdicts %q", refs, verdicts(result))
	}
}

func TestLostReferencesAreRecoveredWithNoRecord(t *testing.T) {
	r := guarded(t)
	r.replace()
	r.Put(xr.WithoutRecord(r.get(app)))
	r.respond = func(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) {
		if req.GetObserved().GetResources()["a"] == nil {
			rsp.Desired.Resources["a"].Resource = object.SetText(rsp.Desired.Resources["a"].GetResource(), "new", "data", "password")
		}
	}
	if r.expect("a b c", ""); object.Text(r.get(configMap("a")), "data", "password") != "" {
		t.Error("what a function made for want of observing a resource was applied")
	}
}

func TestARenameThatIsNotMadeIsReported(t *testing.T) {
	r := guarded(t)
	r.desired[0] = "a=ConfigMap/renamed"
	r.expectWrites("apply ConfigMap/a, apply ConfigMap/b, apply ConfigMap/c, status")
	r.wantCondition("Synced", "False RenameNotApplied", `"a" (ConfigMap shop/a) keeps its name`, "renamed")
	r.expect("a b c", "")
	r.wantCondition("Synced", "True")
}

func TestARenameInAnObjectIsADeletion(t *testing.T) {
	const first = `forProvider: {manifest: {apiVersion: apps/v1, kind: Deployment}}`
	const renamed = `forProvider: {manifest: {apiVersion: apps/v1, kind: Deployment, metadata: {name: new}}}`
	for _, c := range []struct{ policy, spec, want string }{
		{"", renamed, "web:NewRevision"},
		{cluster.RemovalRequireApproval, renamed, "web:AwaitingApproval"},
		{cluster.RemovalAutomatic, renamed, "-web:Automatic"},
		{"", `forProvider: {manifest: {apiVersion: apps/v1, kind: StatefulSet}}`, "web:NewRevision"},
		{"", `forProvider: {manifest: {apiVersion: apps/v1, kind: Deployment, metadata: {namespace: other}}}`, "web:NewRevision"},
		{"", first + `, providerConfigRef: {name: elsewhere}`, "web:NewRevision"},
		{"", `forProvider: {manifest: {apiVersion: apps/v2, kind: Deployment, metadata: {name: web, namespace: shop}}}`, ""},
		{"", renamed + `, deletionPolicy: Orphan`, ""},
		{"", renamed + `, managementPolicies: [Observe, Create]`, ""},
	} {
		r, spec := guarded(t), first
		r.composition.Spec.ResourceRemoval = c.policy
		r.respond = func(_ *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) {
			rsp.Desired.Resources["web"] = &fnv1.Resource{Resource: r.parse(`{apiVersion: fnpipe.dev/v1alpha1, kind: Object, metadata: {name: web}, spec: {` + spec + `}}`)}
		}
		r.expect("a b c", "")
		r.editPipeline()
		spec = c.spec
		r.expect("a b c", c.want)
		held := strings.HasPrefix(c.want, "web")
		if strings.Contains(fmt.Sprint(r.log), "apply Object/web") == held || strings.HasPrefix(r.condition("Synced"), "False RenameNotApplied") != held {
			t.Errorf("%s under %q wrote %q, and Synced is %q", c.spec, c.policy, r.log, r.condition("Synced"))
		}
		if held {
			_, approval, _ := strings.Cut(r.condition(xr.HeldCondition), "approve-deletion=")
			r.approve(approval)
			r.edit(app, `metadata: {annotations: {fnpipe.dev/approve-deletion: "`+approval+`"}}`)
			r.expect("a b c", "-web:Approved")
			r.wantCondition("Synced", "True")
			// The Object stays, and yet its next rename is not approved.
			r.editPipeline()
			spec = `forProvider: {manifest: {apiVersion: v1, kind: Service, metadata: {name: third}}}`
			if result := r.pass(); len(result.Held) != 1 {
				t.Errorf("after %s, the next rename gives %q", c.spec, verdicts(result))
			}
		}
	}
}
