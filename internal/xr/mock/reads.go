package mock

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Reads is what a pipeline reads of its composed resources, as far as its text shows.
// Once it is filled it is safe for concurrent use.
type Reads struct {
	// any is read of some resource, and byName of the one with that name in the pipeline.
	any    usage
	byName map[string]*usage
	// words are all those in the steps' code.
	words map[string]bool
	// opaque is set if a step's code is not to be seen, so that it may read anything.
	opaque bool
}

type usage struct {
	status, details field
	conditions      []*structpb.Value
}

// field is a tree of the paths that are read.
type field struct {
	children map[string]*field
	// item is set if it is read as a list.
	item *field
	// value is the one that the pipeline waits for, if that is known.
	value *structpb.Value
	// target is the path in the XR's status that it is copied to, if that is known.
	target []string
}

func (f *field) child(name string) *field {
	if f.children == nil {
		f.children = map[string]*field{}
	}
	if f.children[name] == nil {
		f.children[name] = &field{}
	}
	return f.children[name]
}

func (f *field) element() *field {
	if f.item == nil {
		f.item = &field{}
	}
	return f.item
}

// add copies another tree into f.
func (f *field) add(other *field) {
	for name, child := range other.children {
		f.child(name).add(child)
	}
	if other.item != nil {
		f.element().add(other.item)
	}
	if other.value != nil {
		f.value = other.value
	}
	if other.target != nil {
		f.target = other.target
	}
}

func (r *Reads) of(name string) *usage {
	if u := r.byName[name]; u != nil {
		return u
	}
	return &usage{}
}

// statusOf returns a tree that the caller may change.
func (r *Reads) statusOf(name string) *field {
	all := &field{}
	all.add(&r.any.status)
	all.add(&r.of(name).status)
	return all
}

func (r *Reads) detailsOf(name string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(r.any.details.children)), maps.Keys(r.of(name).details.children))
	if r.opaque {
		keys = append(keys, "endpoint", "port", "username", "password")
	}
	return keys
}

func (r *Reads) conditionsOf(name string) *structpb.Struct {
	if conditions := r.of(name).conditions; len(conditions) > 0 {
		return object.With(nil, "conditions", object.List(conditions...))
	}
	return nil
}

// AddStep learns what one step reads. origin may be nil.
func (r *Reads) AddStep(step crossplane.PipelineStep, origin *function.Origin) {
	if r.words == nil {
		r.words, r.byName = map[string]bool{}, map[string]*usage{}
	}
	value, _ := object.FromGo(step.Input) // The pipeline has been opened with it.
	input := value.GetStructValue()
	switch group := object.Identify(input).Group(); {
	case strings.HasPrefix(group, "pt."):
		for _, template := range object.Items(input, "resources") {
			r.addTemplate(template.GetStructValue(), object.Items(input, "patchSets"))
		}
	case strings.HasPrefix(group, "environmentconfigs."), strings.HasPrefix(group, "extra-resources."), strings.Contains(step.FunctionRef.Name, "auto-ready"):
	default:
		inFiles, inline := r.addFiles(input, origin), r.addCode(value)
		r.opaque = r.opaque || !inFiles && !inline
	}
}

// addCode scans each string in an input, and reports whether any is long enough to be a program.
func (r *Reads) addCode(value *structpb.Value) (found bool) {
	for _, inner := range slices.AppendSeq(slices.Clone(value.GetListValue().GetValues()), maps.Values(value.GetStructValue().GetFields())) {
		found = r.addCode(inner) || found
	}
	r.scan(value.GetStringValue())
	return found || strings.Contains(value.GetStringValue(), "\n")
}

// maxScanned bounds the bytes of a function's source that are scanned.
const maxScanned = 4 << 20

// addFiles scans the source that a step has on this machine, and reports whether there is any.
func (r *Reads) addFiles(input *structpb.Struct, origin *function.Origin) (found bool) {
	if origin == nil {
		return false
	}
	paths := []string{origin.Program}
	if object.Text(input, "source") == "FileSystem" {
		paths = slices.AppendSeq(paths, maps.Values(origin.Folders))
	}
	if source := object.Text(input, "spec", "source"); source != "" && !strings.Contains(source, "\n") {
		if resolved, err := origin.Resolve(source); err == nil {
			paths = append(paths, resolved)
		}
	}
	room := int64(maxScanned)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "" }) {
		// What cannot be read only goes without fake values. Links, as to generated models, are not followed.
		_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() && file != path && strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() <= room {
				text, _ := os.ReadFile(file)
				r.scan(string(text))
				room, found = room-info.Size(), true
			}
			return nil
		})
	}
	return found
}

// addTemplate learns from one of patch-and-transform's resources, which says exactly what it reads.
func (r *Reads) addTemplate(template *structpb.Struct, patchSets []*structpb.Value) {
	u := r.of(object.Text(template, "name"))
	r.byName[object.Text(template, "name")] = u
	for _, item := range object.Items(template, "patches") {
		u.addPatch(item.GetStructValue())
		for _, set := range patchSets {
			if object.Text(set.GetStructValue(), "name") == object.Text(item.GetStructValue(), "patchSetName") {
				for _, patch := range object.Items(set.GetStructValue(), "patches") {
					u.addPatch(patch.GetStructValue())
				}
			}
		}
	}
	for _, item := range object.Items(template, "connectionDetails") {
		u.at(object.Text(item.GetStructValue(), "fromFieldPath"))
		if key := object.Text(item.GetStructValue(), "fromConnectionSecretKey"); key != "" {
			u.details.child(key)
		}
	}
	for _, item := range object.Items(template, "readinessChecks") {
		switch check := item.GetStructValue(); object.Text(check, "type") {
		case "MatchString":
			u.at(object.Text(check, "fieldPath")).value = object.Field(check, "matchString")
		case "MatchTrue", "MatchFalse":
			u.at(object.Text(check, "fieldPath")).value = structpb.NewBoolValue(object.Text(check, "type") == "MatchTrue")
		case "MatchCondition":
			if want := object.Child(check, "matchCondition"); object.Text(want, "type") != "Ready" {
				u.conditions = append(u.conditions, structpb.NewStructValue(object.Overlay(want, object.Strings("reason", "Fake", "lastTransitionTime", epoch()))))
			}
		default:
			u.at(object.Text(check, "fieldPath"))
		}
	}
}

func (u *usage) addPatch(patch *structpb.Struct) {
	switch object.Text(patch, "type") {
	case "ToCompositeFieldPath", "ToEnvironmentFieldPath":
		read := u.at(object.Text(patch, "fromFieldPath"))
		if target, ok := strings.CutPrefix(object.Text(patch, "toFieldPath"), "status."); ok && len(object.Items(patch, "transforms")) == 0 {
			read.target = strings.Split(target, ".")
		}
	case "CombineToComposite", "CombineToEnvironment":
		for _, variable := range object.Items(patch, "combine", "variables") {
			u.at(object.Text(variable.GetStructValue(), "fromFieldPath"))
		}
	}
}

// at notes a field path. One outside the status gives a field that belongs to nothing.
func (u *usage) at(path string) *field {
	rest, inStatus := strings.CutPrefix(path, "status")
	if !inStatus {
		return &field{}
	}
	at := &u.status
	for rest != "" {
		var key string
		if inner, bracketed := strings.CutPrefix(rest, "["); bracketed {
			key, rest, _ = strings.Cut(inner, "]")
		} else if end := strings.IndexAny(rest[1:], ".["); end >= 0 {
			key, rest = rest[1:1+end], rest[1+end:]
		} else {
			key, rest = rest[1:], ""
		}
		if strings.Trim(key, "0123456789") == "" {
			at = at.element()
		} else {
			at = at.child(strings.Trim(key, `"'`))
		}
	}
	return at
}
