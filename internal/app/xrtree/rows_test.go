package xrtree

import (
	"slices"
	"testing"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

func TestRows(t *testing.T) {
	job := &Node{
		Ref: Ref{Kind: "Job", Namespace: "batch", Name: "one"}, ProviderConfig: "edge", Deleting: true,
		Conditions: []crossplane.Condition{{Type: "Complete", Status: "True"}, {Type: "Suspended", Status: "False"}},
	}
	root := &Node{
		Ref: Ref{Kind: "Backup", Namespace: "shop", Name: "nightly"}, Revision: "backup-1", Pinned: true,
		Conditions: []crossplane.Condition{
			{Type: "Responsive", Status: "True"},
			{Type: "Synced", Status: "False", Reason: "ReconcileError", Message: "no runner"},
			{Type: "Ready", Status: "True", Reason: "Available"},
			{Type: "DeletionsHeld", Status: "True", Message: "No longer desired: Job a"},
		},
		Children: []*Node{
			{Ref: Ref{Kind: "Object", Namespace: "shop", Name: "a", ResourceName: "job"}, Children: []*Node{job}, Omitted: 3},
			{Ref: Ref{Kind: "Namespace", Name: "b"}, Error: "not found"},
		},
	}
	want := []Row{
		{"", "Backup/nightly", "-", "False", "True", "ReconcileError: no runner; DeletionsHeld: No longer desired: Job a; pinned to revision backup-1"},
		{"├─ ", "Object/a", "job", "-", "-", ""},
		{"│  ├─ ", "Job/one in batch via edge", "-", "-", "-", "being deleted; Complete, Suspended=False"},
		{Branch: "│  └─ ", Name: "and 3 more"},
		{"└─ ", "Namespace/b", "-", "-", "-", "not found"},
	}
	if got := root.Rows(); !slices.Equal(got, want) {
		t.Errorf("got\n%q\nwant\n%q", got, want)
	}
}
