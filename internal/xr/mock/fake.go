package mock

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/fnpipe/fnpipe/internal/object"
)

// faker makes up the status of one resource. A value depends only on the resource and the path.
type faker struct {
	of    *structpb.Struct
	reads *Reads
	// hints is the schema of the XR's status, or nil.
	hints *structural.Structural
}

// status returns the fields that are read. root is the kind's schema, or nil.
func (f faker) status(root *structural.Structural, wanted *field) *structpb.Struct {
	schema := property(root, "status")
	if root != nil && schema == nil {
		return nil
	}
	if isManaged(f.of) {
		provided := wanted.child("atProvider")
		provided.child("id")
		delete(provided.children, "manifest") // That is an Object's.
	} else if schema == nil {
		delete(wanted.children, "atProvider")
	}
	return f.object(schema, wanted, nil, f.reads.opaque).GetStructValue()
}

// manifest returns the fields that are read of what an Object manages.
func (f faker) manifest(wanted *field) *structpb.Struct {
	path := []string{"atProvider", "manifest"}
	made := f.object(nil, wanted.child(path[0]).child(path[1]), path, false).GetStructValue()
	if object.Text(f.of, "spec", "forProvider", "manifest", "kind") == "Secret" {
		for key, value := range object.Child(made, "data").GetFields() {
			made = object.Set(made, encoded(value.GetStringValue()), "data", key)
		}
	}
	return object.Set(nil, structpb.NewStructValue(made), path...)
}

// value follows the schema if there is one, and otherwise the way in which the field is read.
func (f faker) value(schema *structural.Structural, wanted *field, path []string, whole bool) *structpb.Value {
	if wanted == nil {
		wanted = &field{}
	}
	if wanted.value != nil {
		return wanted.value
	}
	// A provider reports most of what it was asked for.
	if asked := object.Field(object.Child(f.of, "spec", "forProvider"), path[1:]...); path[0] == "atProvider" && asked != nil && asked.GetStructValue() == nil {
		return asked
	}
	if schema == nil || schema.Type == "" {
		schema = f.guess(wanted, path)
	}
	if allowed := schema.ValueValidation; allowed != nil && len(allowed.Enum) > 0 {
		i := slices.IndexFunc(allowed.Enum, func(choice structural.JSON) bool { return soundsReady(fmt.Sprint(choice.Object)) })
		value, _ := object.FromGo(allowed.Enum[max(i, 0)].Object) // It came from JSON.
		return value
	}
	switch schema.Type {
	case "object":
		return f.object(schema, wanted, path, whole)
	case "array":
		return object.List(f.value(schema.Items, wanted.item, append(slices.Clip(path), "0"), whole))
	case "boolean":
		return structpb.NewBoolValue(true)
	case "integer", "number":
		return structpb.NewNumberValue(fakeNumber(schema.ValueValidation))
	}
	return structpb.NewStringValue(f.formatted(schema.ValueValidation, path))
}

// guess takes a field's type from how it is used, or from the field of the XR that it is likely to fill.
func (f faker) guess(wanted *field, path []string) *structural.Structural {
	typed := func(name string) *structural.Structural {
		return &structural.Structural{Generic: structural.Generic{Type: name}, Extensions: structural.Extensions{XPreserveUnknownFields: true}}
	}
	if len(wanted.children) > 0 {
		return typed("object")
	} else if wanted.item != nil {
		return typed("array")
	}
	hint, target := f.hints, wanted.target
	if target == nil {
		target = path[len(path)-1:]
	}
	for _, key := range target {
		hint = property(hint, key)
	}
	if hint != nil {
		return hint
	}
	return typed("string")
}

// object has the fields that are read or that the pipeline's text names. If there are none, it is read whole.
func (f faker) object(schema *structural.Structural, wanted *field, path []string, whole bool) *structpb.Value {
	made := object.Fields{}
	add := func(name string, of *structural.Structural, whole bool) {
		if !isReserved(name) || wanted.children[name] != nil && wanted.children[name].value != nil {
			made[name] = f.value(of, wanted.children[name], append(slices.Clip(path), name), whole)
		}
	}
	if schema == nil {
		schema = &structural.Structural{Extensions: structural.Extensions{XPreserveUnknownFields: true}}
	}
	for name := range wanted.children {
		if _, declared := schema.Properties[name]; !declared && schema.AdditionalProperties != nil {
			add(name, schema.AdditionalProperties.Structural, whole)
		} else if !declared && schema.XPreserveUnknownFields {
			add(name, nil, whole)
		}
	}
	for name, of := range schema.Properties {
		if whole || wanted.children[name] != nil || f.reads.words[name] {
			add(name, &of, whole)
		}
	}
	if len(made) == 0 && !whole && len(path) > 0 && len(wanted.children) == 0 {
		return f.object(schema, wanted, path, true)
	}
	return object.Map(made)
}

// isReserved reports whether a made-up value in a field would say that something is wrong.
func isReserved(name string) bool {
	name = strings.ToLower(name)
	return name == "conditions" || name == "observedgeneration" || strings.Contains(name, "error") || strings.HasPrefix(name, "failed") || strings.HasPrefix(name, "failure")
}

// soundsReady recognises the state that a pipeline waits for among those that it tests.
func soundsReady(word string) bool {
	return slices.Contains([]string{
		"ready", "available", "running", "runnable", "active", "succeeded", "success", "bound", "healthy",
		"complete", "completed", "deployed", "established", "provisioned", "issued", "synced", "ok",
	}, strings.ToLower(word))
}

func fakeNumber(bounds *structural.ValueValidation) float64 {
	switch {
	case bounds != nil && bounds.Minimum != nil && *bounds.Minimum >= 1:
		return *bounds.Minimum + choose(bounds.ExclusiveMinimum, 1.0, 0)
	case bounds != nil && bounds.Maximum != nil && *bounds.Maximum <= 1:
		return *bounds.Maximum - choose(bounds.ExclusiveMaximum, 1.0, 0)
	}
	return 1
}

func (f faker) formatted(rules *structural.ValueValidation, path []string) string {
	if rules == nil {
		return f.text(path)
	}
	switch rules.Format {
	case "date-time":
		return epoch()
	case "date":
		return epoch()[:len("2024-01-01")]
	case "ipv4":
		return fakeAddress
	case "uuid":
		return "00000000-0000-4000-8000-0000" + f.hash(path)
	case "byte":
		return encoded(f.text(path)).GetStringValue()
	}
	return f.text(path)
}

func (f faker) hash(path []string) string {
	sum := sha256.Sum256(fmt.Append(nil, object.Identify(f.of), path))
	return fmt.Sprintf("%x", sum[:4])
}

// text returns a string that fits a name or a label, unless the field's name calls for another shape.
func (f faker) text(path []string) string {
	name := path[len(path)-1]
	if name == "0" && len(path) > 1 {
		name = strings.TrimSuffix(path[len(path)-2], "s")
	}
	plain := strings.Map(func(r rune) rune { return choose('a' <= r && r <= 'z' || '0' <= r && r <= '9', r, -1) }, strings.ToLower(name))
	word := fmt.Sprintf("fake-%.30s-%s", plain, f.hash(path))
	is := func(noun string) bool {
		return plain == noun || strings.HasSuffix(name, strings.ToUpper(noun[:1])+noun[1:]) || strings.HasSuffix(name, strings.ToUpper(noun))
	}
	switch {
	case is("arn"):
		return "arn:aws:fake:fake-region:000000000000:fake/" + word
	case is("url"), is("uri"):
		return "https://" + word + ".invalid"
	case is("ip"), plain == "ipaddress":
		return fakeAddress
	case strings.Contains(plain, "cidr"):
		return "192.0.2.0/24"
	case is("port"):
		return "12345"
	}
	return word
}
