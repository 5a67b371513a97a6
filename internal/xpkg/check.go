package xpkg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// check returns a file's documents, and refuses what Crossplane would refuse at installation.
func check(file string, text []byte) (documents []string, err error) {
	group, kind := "apiextensions.k8s.io/", "CustomResourceDefinition"
	if file == metaFile {
		group, kind = "meta.pkg.crossplane.io/", "Function"
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		if err = decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		var object *struct {
			APIVersion string `yaml:"apiVersion"`
			Kind       string
			Metadata   struct{ Name string }
		}
		if err = node.Decode(&object); err == nil && object == nil {
			continue
		}
		if err != nil || !strings.HasPrefix(object.APIVersion, group) || object.Kind != kind || object.Metadata.Name == "" {
			return nil, fmt.Errorf("line %d: a function's package takes only a %s of %sv1 here, with a name", node.Line, kind, group)
		}
		document, err := yaml.Marshal(&node)
		if err != nil {
			return nil, err
		}
		documents = append(documents, string(document))
	}
	if file == metaFile && len(documents) != 1 {
		return nil, fmt.Errorf("it must hold one Function, and holds %d", len(documents))
	}
	return documents, nil
}
