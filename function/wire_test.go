package function

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
	"github.com/fnpipe/fnpipe/resource"
)

const awkward = `# Licence

apiVersion: v1
kind: ConfigMap
metadata:
    name: a   # aligned
    annotations: &notes
        since: 2024-03-01
spec:
    notes: *notes
    mode: 0644
    ratio: 1.0
    more:
        <<: *notes
        text: >
            folded
            lines
---
apiVersion: v1
kind: Pod
metadata: {name: b, annotations: {}}
`

type object = map[string]any

func metadataOf(item any) object { return item.(object)["metadata"].(object) }

// throughAProgram does what a function in another language does: it decodes the
// list to plain data, edits that and encodes it again.
func throughAProgram(t *testing.T, in map[string]string, edit func(items []any) []any) (map[string]string, error) {
	t.Helper()
	dir := t.TempDir()
	if err := workload.Write(dir, in); err != nil {
		t.Fatal(err)
	}
	tree, err := resource.ReadTree(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	list := &ResourceList{Items: tree.Resources, Dir: tree.Dir}
	var data object
	if err := yaml.Unmarshal(list.Marshal(), &data); err != nil {
		t.Fatal(err)
	}
	data["items"] = edit(data["items"].([]any))
	var output bytes.Buffer
	if err := yaml.NewEncoder(&output).Encode(data); err != nil {
		t.Fatal(err)
	}
	if err := list.Unmarshal(output.Bytes(), nil, 0); err != nil {
		return nil, err
	}
	changes, err := tree.Changes(list.Items)
	files := map[string]string{}
	for _, c := range changes {
		files[c.Name] = c.After
	}
	return files, err
}

func TestOnlyAFunctionsEditsReachTheFile(t *testing.T) {
	first, second, _ := strings.Cut(awkward, "---\n")
	annotate := func(key, value string) func([]any) []any {
		return func(items []any) []any { metadataOf(items[1])["annotations"].(object)[key] = value; return items }
	}
	for name, tc := range map[string]struct {
		edit func([]any) []any
		want map[string]string
	}{
		"none": {func(items []any) []any { return items }, map[string]string{}},
		"a value": {
			func(items []any) []any { metadataOf(items[0])["name"] = "z"; return items },
			map[string]string{"all.yaml": strings.Replace(awkward, "name: a ", "name: z ", 1)},
		},
		"the order of items": {func(items []any) []any { return []any{items[1], items[0]} }, map[string]string{}},
		"dropped annotations": {
			func(items []any) []any { delete(metadataOf(items[1]), "annotations"); return items }, map[string]string{},
		},
		"the path":        {annotate(resource.PathAnnotation, "b.yaml"), map[string]string{"all.yaml": first, "b.yaml": second}},
		"the legacy path": {annotate(resource.LegacyPathAnnotation, "b.yaml"), map[string]string{"all.yaml": first, "b.yaml": second}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := throughAProgram(t, map[string]string{"all.yaml": awkward}, tc.edit)
			if diff := cmp.Diff(tc.want, got); err != nil || diff != "" {
				t.Errorf("%v (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestBadPlacesAreRefused(t *testing.T) {
	for want, annotations := range map[string]object{
		"disagree":            {resource.PathAnnotation: "x.yaml", resource.LegacyPathAnnotation: "y.yaml"},
		"not a number":        {resource.IndexAnnotation: "first"},
		"outside the package": {resource.PackageAnnotation: "/"},
	} {
		_, err := throughAProgram(t, map[string]string{"all.yaml": awkward}, func(items []any) []any {
			metadataOf(items[0])["annotations"] = annotations
			return items
		})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v gave %v", annotations, err)
		}
	}
}

func TestNamesakesInSubpackagesAreToldApart(t *testing.T) {
	in := map[string]string{}
	for _, dir := range []string{"dev", "prod"} {
		in[dir+"/Kptfile"] = "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: app\n"
		in[dir+"/cm.yaml"] = "# for " + dir + "\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: app\n"
	}
	for name, edit := range map[string]func([]any) []any{
		"by package and path": func(items []any) []any {
			for _, item := range items {
				delete(metadataOf(item)["annotations"].(object), resource.IDAnnotation)
				delete(metadataOf(item)["annotations"].(object), resource.LegacyIDAnnotation)
			}
			slices.Reverse(items)
			return items
		},
		"by order": func(items []any) []any {
			for _, item := range items {
				delete(metadataOf(item), "annotations")
			}
			return items
		},
	} {
		if changed, err := throughAProgram(t, in, edit); err != nil || len(changed) > 0 {
			t.Errorf("%s: got %q, %v", name, changed, err)
		}
	}
}
