package xrender

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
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
