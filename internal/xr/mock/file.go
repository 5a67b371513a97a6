package mock

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/resource"
)

const (
	fileKind = "Mocks"
	// MaxDelay is the most passes that a resource may take to become ready.
	MaxDelay = 50
)

// File is a document of mocks.
type File struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resources  []Mock `json:"resources"`
}

// Mock says how the resources that it matches behave.
type Mock struct {
	Match Match `json:"match"`
	// Status is merged over the one that the resource would get.
	Status            map[string]any    `json:"status,omitempty"`
	ConnectionDetails map[string]string `json:"connectionDetails,omitempty"`
	// Ready, if it is false, keeps it from ever becoming ready.
	Ready *bool `json:"ready,omitempty"`
	// Delay is how many passes see it before it is ready.
	Delay *int `json:"delay,omitempty"`
	// Failure is the error that its controller reports.
	Failure string `json:"failure,omitempty"`
}

// Match selects the composed resources that have all of its fields that are set.
type Match struct {
	// ResourceName is the name in the pipeline.
	ResourceName string `json:"resourceName,omitempty"`
	APIVersion   string `json:"apiVersion,omitempty"`
	Kind         string `json:"kind,omitempty"`
	Namespace    string `json:"namespace,omitempty"`
	Name         string `json:"name,omitempty"`
}

// Selects reports whether it is for a resource, which has a name in the pipeline.
func (m Match) Selects(name string, id object.Identity) bool {
	return Match{
		cmp.Or(m.ResourceName, name), cmp.Or(m.APIVersion, id.APIVersion), cmp.Or(m.Kind, id.Kind), cmp.Or(m.Namespace, id.Namespace), cmp.Or(m.Name, id.Name),
	} == Match{name, id.APIVersion, id.Kind, id.Namespace, id.Name}
}

// Set is the mocks of a run. Once it is filled it is safe for concurrent use.
type Set struct{ entries []*entry }

type entry struct {
	Mock
	status   *structpb.Struct
	position string
	used     atomic.Bool
}

// Read adds the mocks in files.
func (s *Set) Read(files ...string) error {
	var documents []manifest.Document
	for _, file := range files {
		found, err := manifest.Read(file, false)
		if err != nil {
			return err
		} else if len(found) == 0 {
			return fmt.Errorf("%s holds no %s", file, fileKind)
		}
		documents = append(documents, found...)
	}
	for _, d := range documents {
		if id := object.Identify(d.Object); id.APIVersion != crossplane.OwnAPIVersion || id.Kind != fileKind {
			return fmt.Errorf("%s: want kind %s of %s, not kind %q of apiVersion %q", d.Position(), fileKind, crossplane.OwnAPIVersion, id.Kind, id.APIVersion)
		}
		var content File
		if err := d.Tree.DecodeStrict(&content); err != nil {
			return resource.AtFile(d.File, err)
		}
		for i, m := range content.Resources {
			if err := s.Add(m, manifest.Document{File: d.File, Tree: d.Tree.Get("resources").Item(i)}.Position()); err != nil {
				return err
			}
		}
	}
	return nil
}

// Add adds a mock, whose fields win over those of earlier ones. position is for messages.
func (s *Set) Add(m Mock, position string) error {
	status, err := object.FromGo(m.Status)
	switch {
	case err != nil:
		return fmt.Errorf("%s: status: %w", position, err)
	case m.Match == Match{}:
		return fmt.Errorf("%s: match needs a resourceName, an apiVersion, a kind, a namespace or a name", position)
	case m.Delay != nil && (*m.Delay < 0 || *m.Delay > MaxDelay):
		return fmt.Errorf("%s: delay must be from 0 to %d passes", position, MaxDelay)
	case m.Failure != "" && m.Ready != nil && *m.Ready:
		return fmt.Errorf("%s: a resource with a failure cannot be ready", position)
	}
	s.entries = append(s.entries, &entry{Mock: m, status: status.GetStructValue(), position: position})
	return nil
}

// Unused tells of each mock that has matched nothing.
func (s *Set) Unused() (messages []string) {
	for _, e := range s.entries {
		if !e.used.Load() {
			messages = append(messages, e.position+": the mock matches no resource that was composed")
		}
	}
	return messages
}

// behaviour is all the mocks of one resource together.
type behaviour struct {
	status  *structpb.Struct
	details map[string]string
	delay   int
	failure string
	// heldBy is the position of the mock that keeps it from being ready, if one does.
	heldBy string
}

func (s *Set) of(name string, id object.Identity) behaviour {
	b := behaviour{details: map[string]string{}}
	for _, e := range s.entries {
		if !e.Match.Selects(name, id) {
			continue
		}
		e.used.Store(true)
		b.status = mergeStatus(b.status, e.status)
		maps.Copy(b.details, e.ConnectionDetails)
		if e.Delay != nil {
			b.delay = *e.Delay
		}
		if e.Ready != nil && *e.Ready {
			b.failure, b.heldBy = "", ""
		} else if e.Ready != nil || e.Failure != "" {
			b.failure, b.heldBy = e.Failure, e.position
		}
	}
	return b
}

// Matches reports whether any mock is for a resource.
func (s *Set) Matches(name string, id object.Identity) bool {
	return slices.ContainsFunc(s.entries, func(e *entry) bool { return e.Match.Selects(name, id) })
}
