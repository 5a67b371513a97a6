package kclprogram

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const settingsFile = "kcl.yaml"

// options are the compiler's, as a kcl.mod's profile and a settings file spell them.
type options struct {
	Arguments        []string `toml:"arguments"    json:"-"`
	Overrides        []string `toml:"overrides"    json:"overrides"`
	Selectors        []string `toml:"selectors"    json:"path_selector"`
	SortKeys         bool     `toml:"sort_keys"    json:"sort_keys"`
	DisableNone      bool     `toml:"disable_none" json:"disable_none"`
	ShowHidden       bool     `toml:"-"            json:"show_hidden"`
	StrictRangeCheck bool     `toml:"-"            json:"strict_range_check"`
	SchemaTypePath   bool     `toml:"-"            json:"include_schema_type_path"`
}

// apply adds options to those that came before. None can be turned off again.
func (r *resolver) apply(o options) {
	r.Arguments = append(r.Arguments, o.Arguments...)
	r.Overrides = append(r.Overrides, o.Overrides...)
	r.Selectors = append(r.Selectors, o.Selectors...)
	r.SortKeys = r.SortKeys || o.SortKeys
	r.DisableNone = r.DisableNone || o.DisableNone
	r.ShowHidden = r.ShowHidden || o.ShowHidden
	r.StrictRangeCheck = r.StrictRangeCheck || o.StrictRangeCheck
	r.SchemaTypePath = r.SchemaTypePath || o.SchemaTypePath
}

// addSettings applies settings files, and returns the entries that they name.
func (r *resolver) addSettings(t tree, dir string, paths []string) (entries []entry, err error) {
	for _, path := range paths {
		text, name, err := t.read(dir, path)
		if err != nil {
			return nil, fmt.Errorf("the settings file %w", err)
		}
		o, files, err := parseSettings(text)
		if err != nil {
			return nil, resource.AtFile(name, err)
		}
		r.apply(o)
		for _, file := range files {
			entries = append(entries, entry{tree: t, dir: filepath.Join(dir, filepath.Dir(path)), path: file, namedIn: name})
		}
	}
	return entries, nil
}

func parseSettings(text string) (o options, files []string, err error) {
	root, err := yamltree.ParseValue(text)
	if err != nil {
		return o, nil, err
	}
	var named struct {
		File  []string `json:"file"`
		Files []string `json:"files"`
	}
	if configs := root.Get("kcl_cli_configs"); configs != nil {
		for _, into := range []any{&o, &named} {
			if err := configs.Decode(into); err != nil {
				return o, nil, err
			}
		}
	}
	for _, option := range root.Get("kcl_options").Items() {
		value, err := json.Marshal(option.Get("value").Value())
		if err != nil {
			return o, nil, err
		}
		o.Arguments = append(o.Arguments, option.Get("key").Text()+"="+string(value))
	}
	return o, slices.Concat(named.File, named.Files), nil
}
