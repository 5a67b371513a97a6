package functionconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Load reads the FunctionConfigs in a file, or in a folder's YAML and JSON files
// in the order of their names. It passes over objects of other kinds, so a whole
// installation's manifest will do. Relative program paths are made absolute.
func Load(name string) ([]Object, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return loadFile(name)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, entry := range entries {
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			continue
		}
		file := filepath.Join(name, entry.Name())
		if err := limit.Regular(file); err != nil {
			return nil, err
		}
		more, err := loadFile(file)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

func loadFile(name string) ([]Object, error) {
	text, err := resource.ReadText(name)
	if err != nil {
		return nil, err
	}
	documents, err := yamltree.Parse(text)
	if err != nil {
		return nil, resource.AtFile(name, err)
	}
	var objects []Object
	for _, document := range documents {
		for _, node := range configsIn(document.Root) {
			o, err := decode(name, node)
			if err != nil {
				return nil, err
			}
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// configsIn also looks into a list, which is what kubectl prints.
func configsIn(root *yamltree.Node) (configs []*yamltree.Node) {
	switch root.Get("kind").Text() {
	case v1alpha1.FunctionConfigKind:
		configs = append(configs, root)
	case "List", v1alpha1.FunctionConfigKind + "List":
		for _, item := range root.Get("items").Items() {
			if item.Get("kind").Text() == v1alpha1.FunctionConfigKind {
				configs = append(configs, item)
			}
		}
	}
	return configs
}

func decode(file string, node *yamltree.Node) (Object, error) {
	var whole struct {
		APIVersion string                      `json:"apiVersion"`
		Kind       string                      `json:"kind"`
		Metadata   *yamltree.Node              `json:"metadata"`
		Spec       v1alpha1.FunctionConfigSpec `json:"spec"`
		Status     *yamltree.Node              `json:"status"`
	}
	o := Object{Name: node.Get("metadata", "name").Text(), Position: fmt.Sprintf("%s:%d", file, node.Line())}
	if version := node.Get("apiVersion").Text(); version != v1alpha1.APIVersion && version != v1alpha1.PorchAPIVersion {
		return o, fmt.Errorf("%s: a FunctionConfig's apiVersion must be %s or %s, not %q", o.Position, v1alpha1.APIVersion, v1alpha1.PorchAPIVersion, version)
	}
	if err := node.DecodeStrict(&whole); err != nil {
		return o, resource.AtFile(file, err)
	}
	o.Spec = whole.Spec
	if err := o.Validate(); err != nil {
		return o, fmt.Errorf("%s: FunctionConfig %s: %w", o.Position, o.Name, err)
	}
	if binary := o.Spec.BinaryExecutor; binary != nil {
		return o, anchor(binary, filepath.Dir(file))
	}
	return o, nil
}

// anchor makes a binaryExecutor's relative paths absolute.
func anchor(binary *v1alpha1.BinaryExecutor, dir string) error {
	dir, err := filepath.Abs(dir)
	absolute := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(dir, name)
	}
	binary.Path = absolute(binary.Path)
	for i, name := range binary.ReadPaths {
		binary.ReadPaths[i] = absolute(name)
	}
	return err
}
