// Package krm holds what the builtins of the KRM function catalog have in
// common: their two forms of config, and what they know about resources.
package krm

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// ConfigAPIVersion is the apiVersion of the catalog's own config kinds.
const ConfigAPIVersion = "fn.kpt.dev/v1alpha1"

// IsConfigMap reports whether a function's config, which may be nil, is a ConfigMap.
func IsConfigMap(config *resource.Resource) bool {
	return config != nil && config.Kind() == "ConfigMap" && config.APIVersion() == "v1"
}

// IsConfig reports whether a function's config, which may be nil, is of one of
// these kinds of the catalog's.
func IsConfig(config *resource.Resource, kinds ...string) bool {
	return config != nil && config.APIVersion() == ConfigAPIVersion && slices.Contains(kinds, config.Kind())
}

// IsConfigOfAnyVersion is [IsConfig] for the functions that look only at the group.
func IsConfigOfAnyVersion(config *resource.Resource, kind string) bool {
	return config != nil && Type{Group: "fn.kpt.dev", Kind: kind}.Selects(TypeOf(config))
}

// WrongConfig is the error for a config that is missing or is neither a
// ConfigMap nor of the given kind.
func WrongConfig(config *resource.Resource, kind string) error {
	if config == nil {
		return fmt.Errorf("the function has no config; give it a ConfigMap or a %s %s", ConfigAPIVersion, kind)
	}
	return ConfigError(config, fmt.Errorf("found %s %s; want a v1 ConfigMap or a %s %s",
		config.APIVersion(), config.Kind(), ConfigAPIVersion, kind))
}

// ConfigError says which config an error is about. It returns nil for nil.
func ConfigError(config *resource.Resource, err error) error {
	switch {
	case err == nil:
		return nil
	case config == nil || config.Path == "":
		return fmt.Errorf("config: %w", err)
	default:
		return fmt.Errorf("config %s: %w", config.Position(), err)
	}
}

// Data returns the data of a config of any kind, whose values may be any scalars.
func Data(config *resource.Resource) (map[string]string, error) {
	if config == nil {
		return nil, nil
	}
	var configMap struct {
		Data map[string]string `json:"data"`
	}
	err := config.Root.Decode(&configMap)
	return configMap.Data, err
}

// DecodeJSON reads a config as functions built on kpt's SDK do. Unlike
// [yamltree.Node.Decode], it matches keys in any case and takes no number for a string.
func DecodeJSON(config *yamltree.Node, into any) error {
	config.QuoteBooleanWords()
	text, err := json.Marshal(config.Value())
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: want %s, found %s", mismatch.Field, jsonName(mismatch.Type), mismatch.Value)
	}
	return err
}

func jsonName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "a mapping"
	case reflect.Slice:
		return "a list"
	default:
		return t.Kind().String()
	}
}
