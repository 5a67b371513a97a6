package xrender

import (
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
)

// renderAPIVersion is that of the printed documents that are no resources.
const renderAPIVersion = "render.crossplane.io/v1beta1"

// print writes the XR, the composed resources, the Secrets, the results and the context.
func (j *job) print(composite, fnContext *structpb.Struct) ([]byte, error) {
	documents := []*structpb.Struct{withFixedTimes(composite)}
	for _, r := range j.resources {
		if r.Desired != nil {
			documents = append(documents, withFixedTimes(r.Desired))
		}
	}
	documents = append(documents, j.secrets...)
	if j.options.Results {
		documents = append(documents, j.results()...)
	}
	if j.options.Context && fnContext != nil {
		header := object.Strings("apiVersion", renderAPIVersion, "kind", "Context")
		documents = append(documents, object.With(header, "fields", structpb.NewStructValue(fnContext)))
	}
	return marshalAll(documents)
}

// printFailure keeps the results that led up to a failure, if they are asked for.
func (j *job) printFailure() []byte {
	if !j.options.Results || j.options.Diff {
		return nil
	}
	fatal := result("Fatal", compose.ReasonCompose, j.Name+": "+j.Err.Error())
	text, _ := marshalAll(append(j.results(), fatal)) // Results hold only strings.
	return text
}

func (j *job) results() (documents []*structpb.Struct) {
	for _, event := range j.events {
		severity := "Normal"
		if event.Warning {
			severity = "Warning"
		}
		documents = append(documents, result(severity, event.Reason, event.Message))
	}
	return documents
}

func result(severity, reason, message string) *structpb.Struct {
	return object.Strings("apiVersion", renderAPIVersion, "kind", "Result", "severity", severity, "reason", reason,
		"message", strings.ToValidUTF8(message, "\ufffd"))
}

func marshalAll(documents []*structpb.Struct) (stream []byte, err error) {
	for _, document := range documents {
		text, err := manifest.Marshal(document)
		if err != nil {
			return nil, fmt.Errorf("cannot print %s: %w", object.Identify(document), err)
		}
		stream = append(append(stream, "---\n"...), text...)
	}
	return stream, nil
}

// withFixedTimes rewrites an object's conditions as "crossplane render" does,
// which gives a status that has none the field "conditions: null".
func withFixedTimes(o *structpb.Struct) *structpb.Struct {
	list, ok := object.Conditions(o)
	if !ok {
		return o
	}
	for i := range list {
		list[i].LastTransitionTime = memory.Epoch.Format(time.RFC3339)
	}
	return object.WithConditions(o, list)
}

// printedPart returns what "crossplane render" shows of an XR: its identity, references
// and status or, if no function ran, all that was stored before the pass.
func printedPart(c *composite, stored *structpb.Struct, result *xr.Result) *structpb.Struct {
	if result.Seen != nil {
		id, refs := object.Identify(stored), c.definition.Setting("resourceRefs")
		stored = object.Set(object.Strings("apiVersion", id.APIVersion, "kind", id.Kind), object.Field(result.Composite, refs...), refs...)
		stored.Fields["metadata"] = structpb.NewStructValue(object.Strings("name", id.Name, "namespace", id.Namespace))
	}
	return object.With(stored, "status", object.Field(xr.WithoutRecord(result.Composite), "status"))
}

// recordEvents adds the events that "crossplane render" shows as results.
func (j *job) recordEvents(c *composite, stored *structpb.Struct, result *xr.Result) {
	if result.Paused {
		j.record(c, compose.Event{Reason: "ReconciliationPaused", Message: "Reconciliation is paused via the pause annotation"})
	}
	if name := c.composition.Metadata.Name; result.Seen != nil && object.Text(stored, c.definition.Setting("compositionRef", "name")...) != name {
		j.record(c, compose.Event{Reason: "SelectComposition", Message: "Successfully selected composition: " + name})
	}
	for _, event := range result.Outcome.Events {
		j.record(c, event)
	}
	for _, r := range result.Outcome.Desired {
		if !r.Ready {
			j.record(c, compose.Event{Reason: compose.ReasonCompose, Message: fmt.Sprintf("Composed resource %q is not yet ready", r.Name)})
		}
	}
}
