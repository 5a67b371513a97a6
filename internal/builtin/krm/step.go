package krm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Step is one call of a builtin. Several goroutines may use Written and
// [Step.Depart] at once.
type Step struct {
	*function.ResourceList
	Written Writes

	definitions func() map[groupKind]definition

	mu         sync.Mutex
	departures map[string]map[string]bool // the places of each
}

// Builtin returns the function that calls process, and then reports where it
// departed from the release.
func Builtin(process func(context.Context, *Step) error) function.KRMFunc {
	return func(ctx context.Context, list *function.ResourceList) error {
		step := &Step{ResourceList: list, definitions: indexDefinitions(list.Items), departures: map[string]map[string]bool{}}
		err := process(ctx, step)
		if refused, ok := errors.AsType[refusal](err); ok {
			step.Depart("refused "+refused.what, nil, nil)
		}
		// They go first, since a long list of results is cut short on a terminal.
		list.Results = append(step.departureResults(), list.Results...)
		return err
	}
}

// Depart records that the builtin did something that the release does not, in
// words such as "kept a string". The resource and the path may be nil.
func (s *Step) Depart(what string, r *resource.Resource, path []yamltree.PathStep) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.departures[what] == nil {
		s.departures[what] = map[string]bool{}
	}
	if r != nil {
		s.departures[what][strings.TrimSpace(r.Position()+" "+dotpath.Format(path))] = true
	}
}

// DepartOnWay records the departures that finding a field took.
func (s *Step) DepartOnWay(r *resource.Resource, match dotpath.Match) {
	if match.Exact {
		s.Depart("took [key=value] for exactly that value", r, match.Path)
	}
	if match.PastNull {
		s.Depart("created a field below a null", r, match.Path)
	}
	if match.PastAlias {
		s.Depart(ThroughAlias, r, match.Path)
	}
}

func (s *Step) departureResults() (results []function.Result) {
	for _, what := range slices.Sorted(maps.Keys(s.departures)) {
		message := what + ", unlike the image"
		if places := s.departures[what]; len(places) > 0 {
			message += ": " + Some(slices.SortedFunc(maps.Keys(places), cmp.Compare), 3)
		}
		results = append(results, function.Result{Severity: kpt.SeverityInfo, Message: message})
	}
	return results
}

// Some joins the first few texts, and counts the others.
func Some(texts []string, most int) string {
	if len(texts) <= most {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
}

// Refusal marks an error as one that the release would not give. what names the
// kind of input, as in "a config with no namespace". It returns nil for nil.
func Refusal(what string, err error) error {
	if err == nil {
		return nil
	}
	return refusal{err, what}
}

type refusal struct {
	error
	what string
}

func (r refusal) Unwrap() error { return r.error }

// What several builtins depart in.
const (
	// ThroughAlias is the departure of setting a value that an alias or a merge key gave.
	ThroughAlias = "set a value behind an alias"
	// MalformedPath is what a [Refusal] of a config's path says.
	MalformedPath = "a malformed path or selector before any resource reached it"
)
