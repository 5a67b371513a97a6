package xrtree

import (
	"encoding/json"
	"errors"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// resource has the fields that a tree needs, of whichever kind has them.
type resource struct {
	APIVersion, Kind string
	Metadata         struct {
		Namespace, Name, UID, DeletionTimestamp string
		Annotations                             map[string]string
	}
	Spec struct {
		// A legacy XR has its settings in the spec itself.
		settings
		Crossplane        settings
		ResourceRef       Ref
		ForProvider       struct{ Manifest *resource }
		ProviderConfigRef struct{ Name string }
	}
	Status struct {
		Conditions []crossplane.Condition
		AtProvider struct{ Manifest *resource }
	}
}

type settings struct {
	ResourceRefs            []Ref
	CompositionRevisionRef  struct{ Name string }
	CompositionUpdatePolicy string
}

func (r *resource) ref() Ref {
	return Ref{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Metadata.Namespace, Name: r.Metadata.Name}
}

// request makes one of a bounded number of calls.
func (r *reader) request(call func() error) error {
	r.slots <- struct{}{}
	defer func() { <-r.slots }()
	err := call()
	// Another kind may use one of the names for something else. The rest is still decoded.
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil
	}
	return err
}
