package functionconfig

import (
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/function"
)

// Snapshot is a set of FunctionConfigs that never changes, and so is safe for
// concurrent use. A nil Snapshot is empty. Nothing that it was given or that it
// returns may be modified.
type Snapshot struct {
	defaultPrefix string
	objects       []Object
	byID          map[string][]Object
}

// Rejection is an object that a snapshot leaves out.
type Rejection struct {
	// Index is the object's place among those given to [New].
	Index int
	// Err is a [*ConflictError], or the fault that [Object.Validate] found.
	Err error
}

// ConflictError says that an earlier object gives the same release to the same executor.
type ConflictError struct {
	Winner Object
	// Executor is the field of the spec, such as "binaryExecutor".
	Executor string
	// Image is an example of what both claim.
	Image string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s already has a %s for %s", e.Winner, e.Executor, e.Image)
}

// New returns a snapshot of the objects that are valid and conflict with no earlier one.
// defaultPrefix stands for an empty prefix of a KRM function; if it is empty, kpt's catalog does.
func New(defaultPrefix string, objects ...Object) (*Snapshot, []Rejection) {
	s := &Snapshot{defaultPrefix: defaultPrefix, byID: map[string][]Object{}}
	var rejected []Rejection
	for i, o := range objects {
		err := o.Validate()
		if err == nil {
			err = s.conflict(o)
		}
		if err != nil {
			rejected = append(rejected, Rejection{i, err})
			continue
		}
		s.objects = append(s.objects, o)
		s.byID[o.ID()] = append(s.byID[o.ID()], o)
	}
	return s, rejected
}

func (s *Snapshot) conflict(o Object) error {
	for _, repository := range s.RepositoriesOf(o) {
		for _, earlier := range s.Match(function.Reference{ID: o.ID(), Repository: repository}) {
			if field, release := sharedClaim(earlier, o); field != "" {
				return &ConflictError{Winner: earlier, Executor: field, Image: repository + ":" + release}
			}
		}
	}
	return nil
}

func sharedClaim(a, b Object) (field, release string) {
	for _, x := range a.claims() {
		for _, y := range b.claims() {
			if release, ok := x.tags.overlap(y.tags); ok && x.field == y.field {
				return x.field, release
			}
		}
	}
	return "", ""
}

// Objects returns every object, in the order given.
func (s *Snapshot) Objects() []Object {
	if s == nil {
		return nil
	}
	return s.objects
}

// RepositoriesOf returns the full name of an object's image under each of its prefixes.
func (s *Snapshot) RepositoriesOf(o Object) []string { return o.repositories(s.defaultPrefix) }

// Match returns the objects for a function, whatever its tag. An image must have
// the whole repository name of one of an object's prefixes.
func (s *Snapshot) Match(ref function.Reference) (matched []Object) {
	if s == nil || !ref.HasReleases() {
		return nil
	}
	for _, o := range s.byID[ref.ID] {
		if ref.IsID() || slices.Contains(s.RepositoriesOf(o), ref.Repository) {
			matched = append(matched, o)
		}
	}
	return matched
}

// Repositories returns the images that an ID stands for, best first: those of
// the objects that have a podExecutor or name prefixes.
func (s *Snapshot) Repositories(id string) (repositories []string) {
	for _, o := range s.Match(function.Reference{ID: id}) {
		if o.Spec.PodExecutor == nil && len(o.Spec.Prefixes) == 0 {
			continue
		}
		for _, repository := range s.RepositoriesOf(o) {
			if !slices.Contains(repositories, repository) {
				repositories = append(repositories, repository)
			}
		}
	}
	return repositories
}

// Pod returns the object whose podExecutor applies to an image. For an image that
// has only a digest, that is one with no tags or with "*".
func (s *Snapshot) Pod(image function.Reference) (Object, bool) {
	for _, o := range s.Match(image) {
		if pod := o.Spec.PodExecutor; pod != nil && !image.IsID() && podTags(pod).Admits(string(image.Tag)) {
			return o, true
		}
	}
	return Object{}, false
}
