package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/config/crd"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/resource"
)

const crdKind = "CustomResourceDefinition"

var ownKinds = sync.OnceValue(func() *Store {
	s := &Store{}
	names, _ := fs.Glob(crd.Files, "*.yaml") // The files are embedded, and a test reads each.
	for _, name := range names {
		text, _ := crd.Files.ReadFile(name)
		found, _ := scan(name, string(text))
		for _, d := range found {
			s.set(d.groupKind, d.load)
		}
	}
	return s
})

// definition is a CRD or an XRD that may not have been parsed yet.
type definition struct {
	groupKind
	load lazyKind
}

// AddFiles adds the kinds of the CRDs and XRDs in a file or a folder, in place of any
// that the store has, and returns how many there are. Other objects are passed over.
func (s *Store) AddFiles(path string) (count int, err error) {
	files, err := manifest.Files(path, true, Extensions...)
	if err != nil {
		return 0, err
	}
	found := make([][]definition, len(files))
	err = parallel.Each(len(files), func(i int) error {
		text, err := resource.ReadText(files[i])
		if err == nil {
			found[i], err = scan(files[i], text)
		}
		return err
	})
	for _, definitions := range found {
		for _, d := range definitions {
			s.set(d.groupKind, d.load)
			count++
		}
	}
	return count, err
}

// Extensions are those of the files that [Store.AddFiles] reads in a folder.
var Extensions = []string{".yaml", ".yml", ".json"}

// scan finds the definitions in a stream. A provider has a thousand CRDs, of which a
// few are used, so one that is laid out as generators do it is not parsed until then.
func scan(file, text string) (found []definition, err error) {
	for line := 1; text != ""; {
		document, firstLine := text[:documentEnd(text)], line
		text, line = text[len(document):], line+strings.Count(document, "\n")
		if key, ok := glance(document); ok {
			found = append(found, definition{key, sync.OnceValues(func() (*kind, error) {
				parsed, err := parseDefinitions(file, firstLine, document)
				if err != nil {
					return nil, err
				} else if len(parsed) != 1 || parsed[0].groupKind != key {
					return nil, fmt.Errorf("%s:%d: want one CRD, for %s", file, firstLine, key.kind)
				}
				return parsed[0].load()
			})})
		} else if strings.Contains(document, "ResourceDefinition") {
			parsed, err := parseDefinitions(file, firstLine, document)
			if err != nil {
				return nil, err
			}
			found = append(found, parsed...)
		}
	}
	return found, nil
}

// documentEnd returns where the next line that starts a document is.
func documentEnd(text string) int {
	// Lines are many and dashes in threes are few, so this looks for the dashes.
	for at := 1; at < len(text); at += len("---") {
		i := strings.Index(text[at:], "---")
		if i < 0 {
			break
		}
		at += i
		if rest := text[at+len("---"):]; text[at-1] == '\n' && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n")) {
			return at
		}
	}
	return len(text)
}

// glance reads a CRD's group and kind from the lines before its versions.
func glance(document string) (key groupKind, ok bool) {
	var isCRD bool
	var top, second string // the keys that the line is under
	for line := range strings.Lines(document) {
		text := strings.TrimLeft(line, " ")
		name, value, _ := strings.Cut(strings.TrimSpace(text), ":")
		if name == "" || name[0] == '#' {
			continue
		}
		switch value = strings.TrimSpace(value); len(line) - len(text) {
		case 0:
			top, second, isCRD = name, "", isCRD || name == "kind" && value == crdKind
		case 2:
			if second = name; top == "spec" && name == "group" {
				key.group = value
			}
		case 4:
			if top == "spec" && second == "names" && name == "kind" {
				key.kind = value
			}
		}
		if isCRD && key.group != "" && key.kind != "" {
			return key, !strings.ContainsAny(key.group+key.kind, "\"'#&*!>| \t")
		}
	}
	return key, false
}

func parseDefinitions(file string, firstLine int, document string) (found []definition, err error) {
	documents, err := manifest.Parse(file, []byte(document))
	if fault, ok := errors.AsType[*manifest.SyntaxError](err); ok {
		fault.Line += firstLine - 1
	}
	for _, d := range documents {
		id := object.Identify(d.Object)
		if id.Kind != crdKind && id.Kind != crossplane.DefinitionKind {
			continue
		}
		key := groupKind{object.Text(d.Object, "spec", "group"), object.Text(d.Object, "spec", "names", "kind")}
		position := fmt.Sprintf("%s:%d", file, d.Tree.Line()+firstLine-1)
		if key.group == "" || key.kind == "" {
			return nil, fmt.Errorf("%s: %s needs spec.group and spec.names.kind", position, id)
		}
		found = append(found, definition{key, sync.OnceValues(func() (*kind, error) {
			k, err := fromDocument(d)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", position, id, err)
			}
			return k, nil
		})})
	}
	return found, err
}

func fromDocument(d manifest.Document) (*kind, error) {
	if object.Text(d.Object, "kind") == crdKind {
		return fromCRD(d.Object)
	}
	var xrd crossplane.Definition
	if err := decode(d.Object, &xrd); err != nil {
		return nil, err
	}
	return definedBy(&xrd)
}

func fromCRD(o *structpb.Struct) (*kind, error) {
	id := object.Identify(o)
	if id.APIVersion != "apiextensions.k8s.io/v1" {
		return nil, fmt.Errorf("a cluster serves CRDs only in apiextensions.k8s.io/v1, not in %s", id.APIVersion)
	}
	k := &kind{source: "the CRD " + id.Name, scope: scope.Parse(object.Text(o, "spec", "scope")), validators: map[string]func() (*validator, error){}}
	for _, item := range object.Items(o, "spec", "versions") {
		version := item.GetStructValue()
		if served := object.Field(version, "served"); served != nil && !served.GetBoolValue() {
			continue
		}
		k.validators[object.Text(o, "spec", "group")+"/"+object.Text(version, "name")] = sync.OnceValues(func() (*validator, error) {
			declared, root := object.Child(version, "schema", "openAPIV3Schema"), &node{}
			if declared == nil {
				return nil, errors.New("it has no schema.openAPIV3Schema")
			} else if err := decode(declared, root); err != nil {
				return nil, err
			}
			return compile(root)
		})
	}
	return k, nil
}

func decode(o *structpb.Struct, into any) error {
	text, err := json.Marshal(object.ToMap(o, object.Integers))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
