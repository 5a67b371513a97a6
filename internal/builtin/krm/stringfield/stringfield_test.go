package stringfield

import (
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

var update = flag.Bool("update", false, "rewrite kubernetes.txt from k8s.io/api")

func TestTableIsCurrent(t *testing.T) {
	newest := map[schema.GroupKind]schema.GroupVersionKind{}
	all := scheme.Scheme.AllKnownTypes()
	for gvk, goType := range all {
		if _, isObject := reflect.New(goType).Interface().(metav1.Object); !isObject {
			continue
		}
		if other, seen := newest[gvk.GroupKind()]; !seen || version.CompareKubeAwareVersionStrings(gvk.Version, other.Version) > 0 {
			newest[gvk.GroupKind()] = gvk
		}
	}
	lines := typeLines{}
	for _, gvk := range newest {
		lines[gvk.Group+"/"+gvk.Kind] = []string{"=" + lines.add(all[gvk])}
	}
	var want strings.Builder
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		if len(lines[name]) > 0 {
			want.WriteString(name + " " + strings.Join(lines[name], " ") + "\n")
		}
	}
	if *update {
		if err := os.WriteFile("kubernetes.txt", []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if table != want.String() {
		t.Error(`kubernetes.txt does not match k8s.io/api; run "go test ./internal/builtin/krm/stringfield -run Table -update"`)
	}
}

// typeLines has the words of each type's line.
type typeLines map[string][]string

// add returns the name of a struct, or "" if no scalar is found in it.
func (lines typeLines) add(goType reflect.Type) string {
	folders := strings.Split(goType.PkgPath(), "/")
	name := strings.Join(folders[max(0, len(folders)-2):], "/") + "." + goType.Name()
	if _, seen := lines[name]; !seen {
		lines[name] = []string{"pending"} // for a type that contains itself
		lines[name] = lines.fields(goType)
	}
	if len(lines[name]) == 0 {
		return ""
	}
	return name
}

func (lines typeLines) fields(goType reflect.Type) (words []string) {
	for i := range goType.NumField() {
		field := goType.Field(i)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			words = append(words, lines.fields(field.Type)...)
		}
		if key == "" || key == "-" || key == "status" {
			continue
		}
		item := itemType(field.Type)
		if item.Kind() == reflect.Map {
			key, item = key+".*", itemType(item.Elem())
		}
		switch item.Kind() {
		case reflect.String, reflect.Uint8: // bytes are written in base64
			words = append(words, key)
		case reflect.Int32, reflect.Int64:
			words = append(words, key+"=integer")
		case reflect.Bool:
			words = append(words, key+"=boolean")
		case reflect.Struct:
			if item.Name() == "IntOrString" { // whose string is a name or a percentage, and never a number
				words = append(words, key+"=integer")
			} else if name := lines.add(item); name != "" {
				words = append(words, key+"="+name)
			}
		}
	}
	return words
}

func itemType(goType reflect.Type) reflect.Type {
	for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice {
		goType = goType.Elem()
	}
	return goType
}

func TestRequired(t *testing.T) {
	crd, err := yamltree.ParseValue(`properties: {spec: {properties: {
		version: {type: string}, name: {type: integer}, tags: {additionalProperties: {items: {type: string}}}}}}`)
	if err != nil {
		t.Fatal(err)
	}
	const container = "spec.template.spec.containers.0."
	for field, want := range map[string]bool{
		"/ConfigMap data.a":                                      true,
		"/ConfigMap immutable":                                   false,
		"/Secret data.a":                                         true,
		"/Service spec.selector.app":                             true,
		"/Service spec.ports.0.name":                             true,
		"/Service spec.ports.0.targetPort":                       false,
		"apps/Deployment " + container + "env.0.value":           true,
		"apps/Deployment " + container + "args.1":                true,
		"apps/Deployment " + container + "resources.limits.cpu":  false,
		"apps/Deployment spec.template.spec.tolerations.0.value": true,
		"apps/Deployment spec.replicas":                          false,
		"scheduling.k8s.io/PriorityClass value":                  false,
		"storage.k8s.io/StorageClass parameters.iops":            true,
		"x.io/Unknown metadata.annotations.a":                    true,
		"x.io/Unknown spec.projectRef.name":                      true,
		"x.io/Unknown spec.steps.0.env.0.value":                  true,
		"x.io/Unknown spec.env.value":                            false,
		"x.io/Unknown " + container + "command.0":                true,
		"x.io/Unknown " + container + "ports.0.containerPort":    false,
		"x.io/Unknown spec.selector.matchLabels.a":               true,
		"x.io/Unknown spec.version":                              false,
		"x.io/Defined spec.version":                              true,
		"x.io/Defined spec.name":                                 false,
		"x.io/Defined spec.tags.a.0":                             true,
		"x.io/Defined metadata.labels.a":                         true,
	} {
		words := strings.Fields(field)
		group, kind, _ := strings.Cut(words[0], "/")
		var path []yamltree.PathStep
		for key := range strings.SplitSeq(words[1], ".") {
			if index, err := strconv.Atoi(key); err == nil {
				path = append(path, yamltree.PathStep{Index: index})
			} else {
				path = append(path, yamltree.PathStep{Key: key, Index: -1})
			}
		}
		var declared *yamltree.Node
		if kind == "Defined" {
			declared = crd
		}
		if got := Required(group, kind, declared, path); got != want {
			t.Errorf("%s: got %v, want %v", field, got, want)
		}
	}
}
