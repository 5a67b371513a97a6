package migrate

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/resource"
)

func TestSpecFieldsAreThoseOfTheCRDs(t *testing.T) {
	files, _ := filepath.Glob("../../../config/crd/fnpipe.dev_*.yaml")
	unchecked := maps.Clone(specFields)
	for _, file := range files {
		crds, err := resource.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		crd := crds[0].Root.Get("spec")
		kind := crd.Get("names", "kind").Text()
		got, converted := unchecked[kind]
		if !converted {
			continue
		}
		delete(unchecked, kind)
		spec := crd.Get("versions").Item(0).Get("schema", "openAPIV3Schema", "properties", "spec", "properties")
		if want := strings.Join(slices.Sorted(maps.Keys(maps.Collect(spec.Entries()))), " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", kind, got, want)
		}
	}
	if len(unchecked) > 0 {
		t.Errorf("no CRD for %v", slices.Sorted(maps.Keys(unchecked)))
	}
}
