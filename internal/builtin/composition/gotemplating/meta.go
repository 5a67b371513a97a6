package gotemplating

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

// addMeta handles the documents that are instructions rather than resources.
func (r *reply) addMeta(kind string, d document) error {
	switch {
	case kind == "CompositeConnectionDetails":
		r.addConnectionDetails(d)
		return nil
	case kind == "ExtraResources" && r.hasExtraResources:
		return r.addRequirements(d)
	case kind == "Context" && r.hasContext:
		return r.addContext(d)
	case kind == "ClaimConditions" && r.hasClaimConditions:
		return r.addConditions(d)
	}
	return fmt.Errorf("release %s has no such kind in %s; there are CompositeConnectionDetails, "+
		"ExtraResources (from v0.6.0), Context (from v0.7.0) and ClaimConditions (from v0.9.0)", r.release, metaAPIVersion)
}

// read decodes a field that must be present, though it may be null.
func (d document) read(field string, into any) error {
	value := object.Field(d.fields, field)
	if value == nil {
		return fmt.Errorf("%s is required", field)
	}
	_, err := xfn.Schema{}.Decode(field, value, into)
	return err
}

func (r *reply) addConnectionDetails(d document) {
	data := object.Field(d.fields, "data").GetStructValue().GetFields()
	if key, found := firstNonString(data); found {
		r.call.Warnf("%s is ignored as a whole, because data.%s is %s, not a string", d, key, object.TypeOf(data[key]))
		return
	}
	if r.composite.ConnectionDetails == nil {
		r.composite.ConnectionDetails = make(map[string][]byte, len(data))
	}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		var err error
		if r.composite.ConnectionDetails[key], err = base64.StdEncoding.DecodeString(data[key].GetStringValue()); err != nil {
			r.call.Warnf("%s: data.%s is not valid base64, so its value is cut short; use b64enc", d, key)
		}
	}
}

func (r *reply) addConditions(d document) error {
	var conditions []struct {
		xfn.Condition
		Target string `json:"target"`
	}
	if err := d.read("conditions", &conditions); err != nil {
		return err
	}
	for i, c := range conditions {
		if _, err := c.Time(); err != nil {
			return fmt.Errorf("conditions[%d].%w", i, err)
		}
		if c.Type == "Ready" || c.Type == "Synced" || c.Type == "Healthy" || (c.Type == "UpToDate" && r.reservesUpToDate) {
			return fmt.Errorf("the condition type %s is reserved for Crossplane", c.Type)
		}
		r.call.Response.Conditions = append(r.call.Response.Conditions, c.Proto(c.Target))
	}
	return nil
}

// mergeBase is the context that a write merges into. In the releases a step's
// writes see each other only if the request came with some context.
func (r *reply) mergeBase() *structpb.Struct {
	if len(r.call.Request.GetContext().GetFields()) == 0 {
		return nil
	}
	return r.call.Response.GetContext()
}

func (r *reply) addContext(d document) error {
	var data *structpb.Struct
	if err := d.read("data", &data); err != nil || len(data.GetFields()) == 0 {
		return err
	}
	r.call.Response.Context = object.Overlay(r.call.Response.GetContext(), object.Merge(r.mergeBase(), data))
	return nil
}
