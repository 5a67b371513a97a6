package xpkg

import (
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// check returns a file's documents, and refuses what Crossplane would refuse at installation.
func check(budget *yamltree.Budget, file, text string) (documents []string, err error) {
	group, kind := "apiextensions.k8s.io/", "CustomResourceDefinition"
	if file == metaFile {
		group, kind = "meta.pkg.crossplane.io/", "Function"
	}
	parsed, err := budget.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, document := range parsed {
		root := document.Root
		if root.IsNull() {
			continue
		}
		if !strings.HasPrefix(root.Get("apiVersion").Text(), group) || root.Get("kind").Text() != kind || root.Get("metadata", "name").Text() == "" {
			return nil, &yamltree.Error{Line: root.Line(), Message: fmt.Sprintf("a function's package takes only a %s of %sv1 here, with a name", kind, group)}
		}
		documents = append(documents, string(yamltree.Encode(root)))
	}
	if file == metaFile && len(documents) != 1 {
		return nil, fmt.Errorf("it must hold one Function, and holds %d", len(documents))
	}
	return documents, nil
}
