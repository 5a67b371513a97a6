package validator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const (
	locationKey, additionalKey = "schema_location", "additional_schema_locations"

	locations = "to pass without the schemas of a location"
	useImage  = "put the CRDs in the package, or run the image by naming it with a digest"
)

type config struct {
	schema.Leniency
	// hasMoreLocations is set if the config names places to look for the kinds that are not Kubernetes' own.
	hasMoreLocations bool
}

// readConfig takes each key from the config's data or, as kubeconform does, from its top.
func readConfig(r *resource.Resource) (c config, err error) {
	var root *yamltree.Node
	if r != nil {
		root = r.Root
	}
	keys := []string{"strict", "ignore_missing_schemas", "skip_kinds", locationKey, additionalKey}
	values := map[string]string{}
	for _, key := range keys {
		value := cmp.Or(root.Get(key), root.Get("data", key))
		if value.Len() > 0 {
			return c, krm.Refusal("a config that would be ignored", fmt.Errorf("%s is %s, but must be a string, with commas between its items", key, value.Kind()))
		}
		values[key] = value.Text()
	}
	for key := range root.Get("data").Entries() {
		if !slices.Contains(keys, key) {
			return c, krm.Refusal("a config that would be ignored", fmt.Errorf("unknown key %q (known: %s)", key, strings.Join(keys, ", ")))
		}
	}
	isSet := func(key string) bool {
		set, parseErr := strconv.ParseBool(cmp.Or(values[key], "false"))
		if parseErr != nil {
			err = krm.Refusal("a config that would be ignored", fmt.Errorf("%s must be true or false, not %q", key, values[key]))
		}
		return set
	}
	c.Leniency = schema.Leniency{UnknownFields: !isSet("strict"), MissingSchemas: isSet("ignore_missing_schemas"), SkipKinds: items(values["skip_kinds"])}
	c.hasMoreLocations = slices.ContainsFunc(items(values[additionalKey]), isOtherLocation)
	if slices.ContainsFunc(items(values[locationKey]), isOtherLocation) {
		return c, krm.Refusal(locations, fmt.Errorf("%s is not read; %s", locationKey, useImage))
	}
	return c, err
}

func items(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// isOtherLocation is false for the names of Kubernetes' own schemas.
func isOtherLocation(location string) bool {
	return location != "default" && strings.TrimPrefix(location, "file://") != "/jsonschema"
}
