package live

import (
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object"
)

// ErrNoRight says that a dry run was refused for who asked, and not for what was asked.
var ErrNoRight = errors.New("a dry run takes the right to write")

// TryApply returns what a manager's server-side apply would leave.
func (s *Server) TryApply(ctx context.Context, desired *structpb.Struct, manager string) (*structpb.Struct, error) {
	id := object.Identify(desired)
	return s.try(id, func(kind kube.Kind) (map[string]any, error) {
		return s.client.TryApply(ctx, kind, id.Namespace, id.Name, manager, object.ToMap(desired, object.Integers))
	})
}

// TryEdit returns what would be left by turning one state of an object into another.
func (s *Server) TryEdit(ctx context.Context, before, after *structpb.Struct) (*structpb.Struct, error) {
	id := object.Identify(after)
	return s.try(id, func(kind kube.Kind) (map[string]any, error) {
		return s.client.TryMerge(ctx, kind, id.Namespace, id.Name, object.ToMap(mergePatch(before, after), object.Integers))
	})
}

func (s *Server) try(id object.Identity, send func(kube.Kind) (map[string]any, error)) (*structpb.Struct, error) {
	if _, err := s.Scope(id); err != nil {
		return nil, err
	}
	kind, _ := s.find(id) // Scope has found it.
	id.Name = ""
	if _, denied := s.denied.Load(id); denied {
		return nil, ErrNoRight
	}
	fields, err := send(kind.Kind)
	// Quotas and admission policies answer "forbidden" too, and would answer a controller the same.
	says := func(words string) bool { return kube.IsForbidden(err) && strings.Contains(err.Error(), words) }
	switch {
	case err == nil:
		return structpb.NewStruct(fields)
	case says("cannot patch resource"):
		s.denied.Store(id, true)
		return nil, ErrNoRight
	case slices.ContainsFunc([]string{"cannot create resource", "attempting to grant RBAC", "cannot set blockOwnerDeletion", "cannot set an ownerRef"}, says):
		return nil, ErrNoRight
	}
	return nil, err
}

func mergePatch(before, after *structpb.Struct) *structpb.Struct {
	patch := object.Fields{}
	for key := range before.GetFields() {
		if after.GetFields()[key] == nil {
			patch[key] = structpb.NewNullValue()
		}
	}
	for key, value := range after.GetFields() {
		switch old := before.GetFields()[key]; {
		case proto.Equal(old, value):
		case old.GetStructValue() != nil && value.GetStructValue() != nil:
			patch[key] = structpb.NewStructValue(mergePatch(old.GetStructValue(), value.GetStructValue()))
		default:
			patch[key] = value
		}
	}
	return &structpb.Struct{Fields: patch}
}
