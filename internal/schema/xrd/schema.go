// Package xrd does to a composite resource what the API server would, given its
// definition: it prunes, defaults and validates. It does not link the API
// server's own packages, whose start-up takes longer than a whole render.
package xrd

import (
	"fmt"
	"regexp"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// schema is a structural OpenAPI v3 schema.
type schema struct {
	Type     string   `json:"type"`
	Format   string   `json:"format"`
	Nullable bool     `json:"nullable"`
	Default  any      `json:"default"`
	Enum     []any    `json:"enum"`
	Required []string `json:"required"`
	Pattern  string   `json:"pattern"`

	Minimum          *float64 `json:"minimum"`
	Maximum          *float64 `json:"maximum"`
	ExclusiveMinimum bool     `json:"exclusiveMinimum"`
	ExclusiveMaximum bool     `json:"exclusiveMaximum"`
	MultipleOf       float64  `json:"multipleOf"`
	MinLength        int      `json:"minLength"`
	MaxLength        *int     `json:"maxLength"`
	MinItems         int      `json:"minItems"`
	MaxItems         *int     `json:"maxItems"`
	MinProperties    int      `json:"minProperties"`
	MaxProperties    *int     `json:"maxProperties"`

	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties *yamltree.Node     `json:"additionalProperties"`
	Items                *schema            `json:"items"`
	AllOf                []*schema          `json:"allOf"`
	AnyOf                []*schema          `json:"anyOf"`
	OneOf                []*schema          `json:"oneOf"`
	Not                  *schema            `json:"not"`

	PreserveUnknown  bool     `json:"x-kubernetes-preserve-unknown-fields"`
	EmbeddedResource bool     `json:"x-kubernetes-embedded-resource"`
	IntOrString      bool     `json:"x-kubernetes-int-or-string"`
	ListType         string   `json:"x-kubernetes-list-type"`
	ListMapKeys      []string `json:"x-kubernetes-list-map-keys"`
	Rules            []any    `json:"x-kubernetes-validations"`

	additional *schema
	fallback   *structpb.Value
	enum       []*structpb.Value
	pattern    *regexp.Regexp
}

// anything admits and keeps every value.
func anything() *schema { return &schema{PreserveUnknown: true, Nullable: true} }

func parseSchema(source map[string]any) (root *schema, rules int, err error) {
	tree, err := yamltree.FromValue(source)
	if err != nil {
		return nil, 0, err
	}
	root = &schema{}
	if err := tree.Decode(root); err != nil {
		return nil, 0, err
	}
	rules, err = root.compile()
	return root, rules, err
}

// compile prepares the schema and those below it, and counts their CEL rules.
func (s *schema) compile() (rules int, err error) {
	if err := s.compileOwn(); err != nil {
		return 0, err
	}
	below := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*schema{s.Items, s.Not, s.additional})
	for name, property := range s.Properties {
		if property == nil {
			s.Properties[name] = anything()
		}
		below = append(below, property)
	}
	rules = len(s.Rules)
	for _, child := range below {
		if child == nil {
			continue
		}
		count, err := child.compile()
		if err != nil {
			return 0, err
		}
		rules += count
	}
	return rules, nil
}

func (s *schema) compileOwn() (err error) {
	if s.Pattern != "" {
		if s.pattern, err = regexp.Compile(s.Pattern); err != nil {
			return fmt.Errorf("pattern %q: %w", s.Pattern, err)
		}
	}
	if s.Default != nil {
		if s.fallback, err = object.FromGo(s.Default); err != nil {
			return err
		}
	}
	enum, err := object.FromGo(s.Enum)
	if err != nil {
		return err
	}
	s.enum = enum.GetListValue().GetValues()
	if s.AdditionalProperties.Kind() == yamltree.Mapping {
		s.additional = &schema{}
		return s.AdditionalProperties.Decode(s.additional)
	}
	if s.AdditionalProperties.Text() == "true" {
		s.additional = anything()
	}
	return nil
}

// field returns the schema of an object's field, or nil if it is not declared.
func (s *schema) field(name string) *schema {
	if property, ok := s.Properties[name]; ok {
		return property
	}
	return s.additional
}
