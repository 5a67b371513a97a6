package schema

import (
	"math"
	"reflect"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/utils/ptr"
)

// shape is a schema that asks only for a type, some fields, a bound, or one of some strings. The API server's
// OpenAPI validator builds its checks anew for each value, which can be a seventh of composing an XR,
// so it is not asked about an object that plainly fits. It alone says that one does not.
type shape struct {
	kind     string
	isTime   bool
	enum     []apiextensions.JSON
	required []string
	// least and most bound an integer, and longest a string.
	least, most float64
	longest     int64
	properties  map[string]*shape
	// inner is that of a list's items, or of a map's values.
	inner *shape
}

// shapeOf returns nil for a schema that asks for more.
func shapeOf(schema apiextensions.JSONSchemaProps) *shape {
	s := &shape{kind: schema.Type, enum: schema.Enum, required: schema.Required, properties: map[string]*shape{}}
	s.least, s.most = ptr.Deref(schema.Minimum, -1<<53), ptr.Deref(schema.Maximum, 1<<53)
	s.longest = ptr.Deref(schema.MaxLength, math.MaxInt64)
	for name, property := range schema.Properties {
		s.properties[name] = shapeOf(property)
	}
	switch schema.Format {
	case "date-time":
		s.isTime, schema.Format = true, ""
	case "int64":
		schema.Format = ""
	}
	if items := schema.Items; items != nil && items.Schema != nil && s.kind == "array" {
		s.inner, schema.Items = shapeOf(*items.Schema), nil
	} else if values := schema.AdditionalProperties; values != nil && values.Schema != nil && len(s.properties) == 0 {
		if s.inner = shapeOf(*values.Schema); s.inner != nil {
			schema.AdditionalProperties = nil
		}
	}
	// These are in s, or are the business of other checks.
	schema.Type, schema.Enum, schema.Required, schema.Properties = "", nil, nil, nil
	if s.least == math.Trunc(s.least) && s.most == math.Trunc(s.most) && max(-s.least, s.most) <= 1<<53 {
		schema.Minimum, schema.Maximum, schema.MaxLength = nil, nil, nil
	}
	schema.Description, schema.Default, schema.Nullable, schema.XValidations = "", nil, false, nil
	schema.XPreserveUnknownFields, schema.XListType, schema.XListMapKeys, schema.XMapType = nil, nil, nil, nil
	if !reflect.ValueOf(schema).IsZero() {
		return nil
	}
	return s
}

// fits reports false if the value is invalid or may be.
func (s *shape) fits(value any) bool {
	if s == nil {
		return false
	}
	if text, ok := value.(string); ok {
		return s.kind == "string" && int64(len(text)) <= s.longest &&
			(s.enum == nil || slices.Contains(s.enum, apiextensions.JSON(text))) && (!s.isTime || isPlainTime(text))
	} else if s.enum != nil || s.isTime {
		return false
	}
	switch value := value.(type) {
	case bool:
		return s.kind == "boolean"
	case int64:
		return s.kind == "integer" && int64(s.least) <= value && value <= int64(s.most)
	case []any:
		return s.kind == "array" && !slices.ContainsFunc(value, func(item any) bool { return !s.inner.fits(item) })
	case map[string]any:
		return s.kind == "object" && s.fitsFields(value)
	}
	return false
}

func (s *shape) fitsFields(fields map[string]any) bool {
	for name, field := range fields {
		if property, declared := s.properties[name]; declared && !property.fits(field) || s.inner != nil && !s.inner.fits(field) {
			return false
		}
	}
	return !slices.ContainsFunc(s.required, func(name string) bool { return fields[name] == nil })
}

func isPlainTime(text string) bool {
	const layout = "2006-01-02T15:04:05Z"
	_, err := time.Parse(layout, text)
	return err == nil && len(text) == len(layout)
}
