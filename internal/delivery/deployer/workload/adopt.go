package workload

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/kube"
)

// writtenByFunc reports whether an entry of managedFields is Knative func's. Its
// manager is named after its program, so it is known by what only func sets.
func writtenByFunc(entry Map) bool {
	if entry["operation"] != "Update" || entry["subresource"] != nil {
		return false
	}
	fields, _ := json.Marshal(entry["fieldsV1"]) // it was decoded from JSON
	return strings.Contains(string(fields), `"f:`+nameLabel+`"`) || strings.Contains(string(fields), `\"name\":\"BUILT\"`)
}

// adopt makes the fields that Knative func wrote ours. An apply removes only
// its own fields, so a variable or volume that left func.yaml would otherwise stay.
func (s *Site) adopt(ctx context.Context, kind kube.Kind, live *stored) error {
	meta := live.Metadata
	if !slices.ContainsFunc(meta.ManagedFields, writtenByFunc) {
		return nil
	}
	fields := Map{}
	entries := []Map{{"manager": kube.FieldManager, "operation": "Apply", "apiVersion": kind.APIVersion, "fieldsType": "FieldsV1", "fieldsV1": fields}}
	for _, entry := range meta.ManagedFields {
		if writtenByFunc(entry) || entry["manager"] == kube.FieldManager && entry["operation"] == "Apply" {
			addFields(fields, entry["fieldsV1"])
		} else {
			entries = append(entries, entry)
		}
	}
	patch := Map{"metadata": Map{"resourceVersion": meta.ResourceVersion, "managedFields": entries}}
	return s.Merge(ctx, kind, meta.Namespace, meta.Name, patch)
}

// addFields makes into the union of two sets of fields.
func addFields(into Map, from any) {
	fields, _ := from.(Map)
	for key, below := range fields {
		if _, known := into[key]; !known {
			into[key] = Map{}
		}
		addFields(into[key].(Map), below)
	}
}
