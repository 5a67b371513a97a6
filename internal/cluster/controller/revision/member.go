package revision

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// member is what a rollout knows of an XR. It can be compared, to tell a change that matters.
type member struct {
	name, uid             string
	composition, revision string
	selector              string
	manual                bool
	// idle is set if it is paused or being deleted, and so is neither moved nor watched.
	idle bool
	// wasSynced is set if it was Synced when it got its revision, and so can speak against it.
	wasSynced, synced bool
	// pending is set until it has tried its revision.
	pending bool
	// failure and hold are the messages of its conditions, if its revision fails or would lose resources.
	failure, hold string
}

func memberOf(o *unstructured.Unstructured, d *crossplane.Definition) member {
	settings := SettingsOf(o, d)
	m := member{
		name: o.GetName(), uid: string(o.GetUID()), composition: text(o.Object, d.Setting("compositionRef", "name")...),
		revision: settings.Revision, selector: settings.Selector.String(), manual: settings.Manual,
		idle:      o.GetDeletionTimestamp() != nil || text(o.Object, "metadata", "annotations", crossplane.PausedAnnotation) == "true",
		wasSynced: field(o.Object, d.Setting("compositionRevisionRef", "wasSynced")...) == true,
	}
	if o.GetNamespace() != "" {
		m.name = o.GetNamespace() + "/" + m.name
	}
	ran := text(o.Object, "status", xr.RecordField, "revision") == m.revision
	conditions, _ := field(o.Object, "status", "conditions").([]any)
	for _, item := range conditions {
		switch c, _ := item.(map[string]any); {
		case c["type"] == "Synced" && c["status"] == "True":
			m.synced = true
		case c["type"] == "Synced" && c["reason"] != "ReconcilePaused" && (ran || c["observedGeneration"] == o.GetGeneration()):
			m.failure = text(c, "reason") + ": " + text(c, "message")
		case c["type"] == xr.HeldCondition && c["reason"] == string(xr.NewRevision) && ran:
			m.hold = text(c, "message")
		}
	}
	m.pending = !ran && m.failure == ""
	return m
}
