package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/config/crd"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const crdKind = "CustomResourceDefinition"

var ownKinds = sync.OnceValue(func() *Store {
	s := &Store{}
	names, _ := fs.Glob(crd.Files, "*.yaml") // The files are embedded, and a test reads each.
	for _, name := range names {
		text, _ := crd.Files.ReadFile(name)
		found, _ := scan(name, text, func() (string, error) { return string(text), nil })
		for _, d := range found {
			s.set(d.groupKind, d.load)
		}
	}
	return s
})

// definition is a CRD or an XRD that may not have been parsed yet.
type definition struct {
	groupKind
	position string
	load     lazyKind
}

// AddFiles adds the kinds of the CRDs and XRDs in a file or a folder, in place of any
// that the store has, and returns how many there are. Other objects are passed over.
func (s *Store) AddFiles(path string) (count int, err error) {
	files, err := manifest.Files(path, true, Extensions...)
	if err != nil {
		return 0, err
	}
	found := make([][]definition, len(files))
	err = parallel.Each(len(files), func(i int) (err error) {
		found[i], err = scanFile(files[i])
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

var buffers = sync.Pool{New: func() any { return &bytes.Buffer{} }}

// scanFile keeps nothing of a plain file, and reads it again if one of its kinds is used.
func scanFile(file string) ([]definition, error) {
	read := sync.OnceValues(func() (string, error) { return resource.ReadText(file) })
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	if readPlain(file, buffer) {
		return scan(file, buffer.Bytes(), read)
	}
	text, err := read()
	if err != nil {
		return nil, err
	}
	return scan(file, []byte(text), read)
}

// readPlain fills a buffer with a regular file whose bytes are its text. It leaves any other, and any error, to [resource.ReadText].
func readPlain(file string, buffer *bytes.Buffer) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > resource.MaxFileSize {
		return false
	}
	opened, err := os.Open(file)
	if err != nil {
		return false
	}
	defer opened.Close()
	buffer.Reset()
	_, err = buffer.ReadFrom(io.LimitReader(opened, resource.MaxFileSize))
	text := buffer.Bytes()
	return err == nil && len(text) > 1 && text[0] != 0 && text[0] < utf8.RuneSelf && text[1] != 0 && bytes.IndexByte(text, '\n') >= 0
}

// scan finds the definitions in a stream, which reread returns once more. A provider has a thousand CRDs,
// of which a few are used, so one that is laid out as generators do it is not parsed until then.
func scan(file string, text []byte, reread func() (string, error)) (found []definition, err error) {
	size := len(text)
	for next, line := 0, 1; next < size; {
		start, end, firstLine := next, next+documentEnd(text[next:]), line
		document := text[start:end]
		if next = end; next < size {
			line += bytes.Count(document, []byte("\n"))
		}
		if key, ok := glance(document); ok {
			found = append(found, definition{key, fmt.Sprintf("%s:%d", file, firstLine), sync.OnceValues(func() (*kind, error) {
				whole, err := reread()
				if err != nil {
					return nil, err
				} else if len(whole) != size {
					return nil, fmt.Errorf("%s has changed during the run", file)
				}
				return loadOne(file, firstLine, []byte(whole[start:end]), key)
			})})
		} else if bytes.Contains(document, []byte("ResourceDefinition")) {
			parsed, err := parseDefinitions(file, firstLine, document)
			if err != nil {
				return nil, err
			}
			found = append(found, parsed...)
		}
	}
	return found, nil
}

func loadOne(file string, firstLine int, document []byte, key groupKind) (*kind, error) {
	parsed, err := parseDefinitions(file, firstLine, document)
	if err != nil {
		return nil, err
	} else if len(parsed) != 1 || parsed[0].groupKind != key {
		return nil, fmt.Errorf("%s:%d: want one CRD, for %s", file, firstLine, key.kind)
	}
	return parsed[0].load()
}

// documentEnd returns where the next line that starts a document is.
func documentEnd(text []byte) int {
	// Lines are many and dashes in threes are few, so this looks for the dashes.
	for at := 1; at < len(text); at += len("---") {
		i := bytes.Index(text[at:], []byte("---"))
		if i < 0 {
			break
		}
		at += i
		if rest := text[at+len("---"):]; text[at-1] == '\n' && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\r\n")) {
			return at
		}
	}
	return len(text)
}

// glance reads a CRD's group and kind from the lines before its versions.
func glance(document []byte) (key groupKind, ok bool) {
	var isCRD bool
	var top, second string // the keys that the line is under
	for line := range bytes.Lines(document) {
		text := strings.TrimLeft(string(line), " ")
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

func parseDefinitions(file string, firstLine int, document []byte) (found []definition, err error) {
	documents, err := manifest.Parse(file, document)
	if fault, ok := errors.AsType[*manifest.SyntaxError](err); ok {
		fault.Line += firstLine - 1
	}
	for _, d := range documents {
		one, defines, err := definitionIn(d.Tree, fmt.Sprintf("%s:%d", file, d.Tree.Line()+firstLine-1), func() (*structpb.Struct, error) { return d.Object, nil })
		if err != nil {
			return nil, err
		} else if defines {
			found = append(found, one)
		}
	}
	return found, err
}

// definitionIn recognises a CRD or an XRD, which is converted when its kind is first used.
func definitionIn(tree *yamltree.Node, position string, convert func() (*structpb.Struct, error)) (_ definition, defines bool, _ error) {
	id := object.Identity{Kind: tree.Get("kind").Text(), Name: tree.Get("metadata", "name").Text()}
	if !isDefinitionKind(id.Kind) {
		return definition{}, false, nil
	}
	key := groupKind{tree.Get("spec", "group").Text(), tree.Get("spec", "names", "kind").Text()}
	if key.group == "" || key.kind == "" {
		return definition{}, false, fmt.Errorf("%s: %s needs spec.group and spec.names.kind", position, id)
	}
	return definition{key, position, sync.OnceValues(func() (k *kind, err error) {
		o, err := convert()
		if err == nil {
			k, err = fromObject(o)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", position, id, err)
		}
		k.spec = object.Child(o, "spec")
		return k, nil
	})}, true, nil
}

func isDefinitionKind(kind string) bool { return kind == crdKind || kind == crossplane.DefinitionKind }

func fromObject(o *structpb.Struct) (*kind, error) {
	if object.Text(o, "kind") == crdKind {
		return fromCRD(o)
	}
	var xrd crossplane.Definition
	if err := decode(o, &xrd); err != nil {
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
