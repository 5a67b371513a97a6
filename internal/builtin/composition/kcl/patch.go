package kcl

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

func (r *reply) patchComposite(it item) (err error) {
	r.composite.Resource, err = r.patch(r.composite.GetResource(), it.Struct)
	return err
}

func (r *reply) patchResource(it item) error {
	name, changes := r.takeName(it)
	old, found := r.resources[name]
	if !found {
		return fmt.Errorf("it patches %q, but the desired resources are %q", name, slices.Sorted(maps.Keys(r.resources)))
	}
	patched, err := r.patch(old.GetResource(), changes, "apiVersion", "kind", "metadata.name")
	r.resources[name] = &fnv1.Resource{Resource: patched, Ready: old.GetReady()}
	return err
}

// patch sets each scalar of the changes at its own path, so an empty object or list changes nothing.
func (r *reply) patch(base, changes *structpb.Struct, except ...string) (*structpb.Struct, error) {
	p := patcher{reply: r, target: plain(base), except: except}
	if err := p.set("", plain(changes)); err != nil {
		return nil, err
	}
	patched, err := object.FromGo(p.target)
	return patched.GetStructValue(), err
}

type patcher struct {
	*reply
	target map[string]any
	except []string
}

// set takes a path with a dot before it.
func (p patcher) set(path string, value any) error {
	switch value := value.(type) {
	case map[string]any:
		quotesKeys := strings.HasSuffix(path, ".metadata.annotations") || strings.HasSuffix(path, ".metadata.labels")
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := path + "." + key
			if quotesKeys {
				inner = path + "[" + key + "]"
			} else if strings.Contains(key, ".") {
				p.call.Warnf("a patch takes each dot in the key %q to start a field of its own", key)
			}
			if err := p.set(inner, value[key]); err != nil {
				return err
			}
		}
		return nil
	case []any:
		for i, item := range value {
			if existing, _ := fieldpath.Parse(path[1:]).Lookup(p.target); !p.growsLists && isListOfAtMost(existing, i) {
				return fmt.Errorf("%s[%d]: before release v0.10.9, a patch cannot add to a list", path[1:], i)
			}
			if err := p.set(fmt.Sprintf("%s[%d]", path, i), item); err != nil {
				return err
			}
		}
		return nil
	}
	if slices.Contains(p.except, path[1:]) {
		return nil
	}
	at := fieldpath.Parse(path[1:])
	if _, err := at.Lookup(p.target); errors.Is(err, fieldpath.ErrNull) {
		return err
	}
	return at.Store(p.target, value)
}

func isListOfAtMost(value any, length int) bool {
	list, isList := value.([]any)
	return isList && len(list) <= length
}
