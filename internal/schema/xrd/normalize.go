package xrd

import (
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// normalize returns a value with its defaults, and without the fields that the
// schema does not know, whose paths it adds to unknown.
func (s *schema) normalize(value *structpb.Value, path string, unknown *[]string) *structpb.Value {
	if object.IsNull(value) && !s.Nullable && s.fallback != nil {
		value = s.fallback
	}
	if o := value.GetStructValue(); o != nil && (s.Type == "" || s.Type == "object") {
		return s.normalizeObject(o, path, unknown)
	}
	if list := value.GetListValue(); list != nil && s.Items != nil {
		items := make([]*structpb.Value, len(list.GetValues()))
		for i, item := range list.GetValues() {
			items[i] = s.Items.normalize(item, itemPath(path, i), unknown)
		}
		return object.List(items...)
	}
	return value
}

func (s *schema) normalizeObject(o *structpb.Struct, path string, unknown *[]string) *structpb.Value {
	fields := make(object.Fields, len(o.GetFields()))
	for name, value := range o.GetFields() {
		switch field := s.field(name); {
		case s.EmbeddedResource && (name == "apiVersion" || name == "kind" || name == "metadata"), field == nil && s.PreserveUnknown:
			fields[name] = value
		case field == nil:
			*unknown = append(*unknown, fieldPath(path, name))
		case !object.IsNull(value) || field.Nullable || field.fallback != nil:
			fields[name] = field.normalize(value, fieldPath(path, name), unknown)
		}
	}
	for name, field := range s.Properties {
		if fields[name] == nil && field.fallback != nil {
			fields[name] = field.normalize(field.fallback, fieldPath(path, name), unknown)
		}
	}
	return object.Map(fields)
}

func fieldPath(path, name string) string {
	switch {
	case strings.Contains(name, "."):
		return path + "[" + name + "]"
	case path == "":
		return name
	default:
		return path + "." + name
	}
}

func itemPath(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }
