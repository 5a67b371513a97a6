package xrtree

import (
	"context"
	"encoding/json"
	"errors"
)

// resource has the fields that a tree needs, of whichever kind has them.
type resource struct {
	APIVersion, Kind string
	Metadata         struct {
		Namespace, Name, UID, DeletionTimestamp string
		Annotations                             map[string]string
	}
	Spec struct {
		Crossplane        struct{ ResourceRefs []Ref }
		ResourceRefs      []Ref
		ResourceRef       Ref
		ForProvider       struct{ Manifest *resource }
		ProviderConfigRef struct{ Name string }
	}
	Status struct {
		Conditions []Condition
		AtProvider struct{ Manifest *resource }
	}
}

func (r *resource) ref() Ref {
	return Ref{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Metadata.Namespace, Name: r.Metadata.Name}
}

func (r *reader) get(ctx context.Context, path string, into any) error {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	err := r.client.Get(ctx, path, into)
	// Another kind may use one of the names for something else. The rest is still decoded.
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil
	}
	return err
}
