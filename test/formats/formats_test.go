// Package formats keeps a sample of each stored format, which every later release
// must open whole. Add samples to testdata, and never edit one.
package formats

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/app/testrun"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/run/library"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const samples = "testdata/v1alpha1"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, name string) *yamltree.Node {
	t.Helper()
	text, err := resource.ReadText(filepath.Join(samples, name))
	must(t, err)
	root, err := yamltree.ParseValue(text)
	must(t, err)
	return root
}

// checkWhole fails unless what was opened would be stored with all that the sample has.
func checkWhole(t *testing.T, sample *yamltree.Node, opened any) {
	t.Helper()
	var data [2]any
	for i, value := range []any{sample.Value(), opened} {
		text, err := json.Marshal(value)
		must(t, err)
		must(t, json.Unmarshal(text, &data[i]))
	}
	if diff := cmp.Diff(data[0], data[1]); diff != "" {
		t.Errorf("the %s is not whole:\n%s", sample.Get("kind").Text(), diff)
	}
}

func TestFiles(t *testing.T) {
	for name, into := range map[string]any{"fnpipe.lock": &v1alpha1.Lock{}, "settings.yaml": &v1alpha1.Settings{}, "trust.yaml": &v1alpha1.TrustPolicy{}} {
		sample := parse(t, name)
		must(t, format.Read(filepath.Join(samples, name), sample.Get("kind").Text(), into))
		checkWhole(t, sample, into)
	}
	var kptfile kpt.Kptfile
	must(t, parse(t, "Kptfile").DecodeStrict(&kptfile))
	checkWhole(t, parse(t, "Kptfile"), kptfile)
}

func TestLibrary(t *testing.T) {
	dir := t.TempDir()
	goos, goarch := filepath.Split(library.Platform)
	must(t, os.CopyFS(filepath.Join(dir, filepath.Clean(goos)+"-"+goarch), os.DirFS(filepath.Join(samples, "library"))))
	entries, err := library.Library(dir).All()
	if err != nil || len(entries) != 1 {
		t.Fatalf("the library has %v, and the error %v", entries, err)
	}
	must(t, entries[0].Check())
	checkWhole(t, parse(t, "library/audit/v1.2.0.yaml"), entries[0].InstalledFunction)
}

func TestCustomResources(t *testing.T) {
	scheme := runtime.NewScheme()
	must(t, cluster.AddToScheme(scheme))
	tree, err := resource.ReadTree(t.Context(), filepath.Join(samples, "cluster"))
	must(t, err)
	sampled := map[string]bool{}
	for _, r := range tree.Resources {
		opened, err := scheme.New(schema.FromAPIVersionAndKind(r.APIVersion(), r.Kind()))
		must(t, err)
		must(t, json.Unmarshal(yamltree.EncodeJSON(r.Root), opened))
		checkWhole(t, r.Root, opened)
		sampled[r.Kind()] = true
	}
	known := scheme.KnownTypes(cluster.GroupVersion)
	for kind := range known {
		if known[kind+"List"] != nil && !sampled[kind] {
			t.Errorf("%s has no sample", kind)
		}
	}
}

func TestTestsOpenWhole(t *testing.T) {
	documents, err := manifest.Read(filepath.Join(samples, "test.yaml"), false)
	must(t, err)
	opened, err := testrun.Decode(documents[0])
	must(t, err)
	checkWhole(t, parse(t, "test.yaml"), opened)
}

func TestMocksOpenWhole(t *testing.T) {
	must(t, new(mock.Set).Read(filepath.Join(samples, "mocks.yaml")))
	var opened mock.File
	must(t, parse(t, "mocks.yaml").DecodeStrict(&opened))
	checkWhole(t, parse(t, "mocks.yaml"), opened)
}
