package xr

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// RecordField is where an XR's status has its [Record]. A status outlasts both
// "kubectl replace" and the controller, and whoever edits the XR cannot write it.
const RecordField = "fnpipe"

const recordVersion = 1

// Record is what the last pass that composed an XR went by. The next compares with it, to tell why a resource is no longer desired.
type Record struct {
	Version int `json:"version"`
	// Spec is a digest of the XR's own spec, at Generation.
	Spec       string `json:"spec"`
	Generation int64  `json:"generation,omitempty"`
	// EditedAt is when a person last changed it.
	EditedAt string `json:"editedAt,omitempty"`

	Composition string `json:"composition"`
	Revision    string `json:"revision,omitempty"`
	// Pipeline and Releases are digests. Packages are the images of the Functions.
	Pipeline string   `json:"pipeline"`
	Packages []string `json:"packages,omitempty"`
	Releases string   `json:"releases,omitempty"`
	// RevisedAt is when one of those three, or the schema of the spec, last changed. News is what of that an approval can name.
	RevisedAt string   `json:"revisedAt,omitempty"`
	News      []string `json:"news,omitempty"`
	// Approved is set if the revision may delete.
	Approved bool `json:"approved,omitempty"`
	// Awaited has the UIDs of the XRs above it for whose approval a deletion waits, in it or below it.
	Awaited []string `json:"awaited,omitempty"`

	// Found has a digest of each requirement that found something.
	Found []string `json:"found,omitempty"`
	// LostAt is when one of those last found nothing.
	LostAt string `json:"lostAt,omitempty"`
	// Refs is a digest of the references, and Kinds says where they led.
	Refs  string `json:"refs"`
	Kinds []kind `json:"kinds,omitempty"`

	Undesired []Undesired `json:"undesired,omitempty"`
}

type kind struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
}

// Undesired is a resource that has dropped out of the desired state, and is not gone yet.
type Undesired struct {
	Resource string `json:"resource"`
	UID      string `json:"uid,omitempty"`
	Cause    Cause  `json:"cause"`
	// Dropped is when a composed XR stopped desiring it, and Since when its grace period began.
	Dropped string `json:"dropped,omitempty"`
	Since   string `json:"since,omitempty"`
	// Held is set while it waits for approval.
	Held bool `json:"held,omitempty"`
}

// Revision is what a Composition's steps resolve to. What is not known is left empty, and counts as unchanged.
type Revision struct {
	// Name is that of the CompositionRevision.
	Name string
	// Packages are the images of its Functions, and Releases a digest of what runs for them.
	Packages []string
	Releases string
	// Superseded is set while a newer revision is on its way to the XR.
	Superseded bool
}

// RecordOf returns an XR's record, or nil.
func RecordOf(composite *structpb.Struct) *Record {
	return DecodeRecord(object.Child(composite, "status", RecordField).AsMap())
}

// DecodeRecord returns nil unless fields are a record of this version. Without one, a guard holds all that it finds undesired.
func DecodeRecord(fields any) *Record {
	var r Record
	if text, err := json.Marshal(fields); err != nil || json.Unmarshal(text, &r) != nil || r.Version != recordVersion {
		return nil
	}
	return &r
}

// WithoutRecord returns an XR as functions and users of files see it.
func WithoutRecord(composite *structpb.Struct) *structpb.Struct {
	if object.Field(composite, "status", RecordField) == nil {
		return composite
	}
	return object.Set(composite, nil, "status", RecordField)
}

// approval is what a Composition's annotation needs, to approve the revision.
func (r *Record) approval() string { return cmp.Or(strings.Join(r.News, ","), r.Revision, r.Pipeline) }

func (r *Record) value() *structpb.Value {
	var fields map[string]any
	text, _ := json.Marshal(r) // It has only strings, numbers and lists.
	_ = json.Unmarshal(text, &fields)
	value, _ := structpb.NewValue(fields)
	return value
}

// Digest is a short name for data that can be written as JSON.
func Digest(data any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(data) // It was decoded from JSON or YAML.
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// specDigest leaves out the settings of how an XR is composed.
func specDigest(composite *structpb.Struct, definition *crossplane.Definition) string {
	spec := object.Child(composite, "spec").AsMap()
	if !definition.Legacy() {
		delete(spec, "crossplane")
		return Digest(spec)
	}
	for _, key := range []string{"compositionRef", "compositionSelector", "compositionUpdatePolicy", "compositionRevisionRef", "compositionRevisionSelector", "resourceRefs"} {
		delete(spec, key)
	}
	return Digest(spec)
}

func refsDigest(refs []Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Group() + " " + ref.String()
	}
	slices.Sort(names)
	return Digest(names)
}

func kindsOf(refs []Ref) (kinds []kind) {
	for _, ref := range refs {
		if k := (kind{ref.APIVersion, ref.Kind, ref.Namespace}); !slices.Contains(kinds, k) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}
