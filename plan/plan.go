// Package plan decides, before anything runs, which release of each step's
// function runs and where.
package plan

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
)

// Step is what the planner needs to know of a pipeline's step.
type Step struct {
	// Name is the step's own name, if it has one.
	Name string
	// Position says where the step is written, such as "Kptfile:9".
	Position string
	Function function.Reference
	Protocol function.Protocol
	Limits   function.Limits
	// Env has variables for the function's image, as NAME=VALUE between commas.
	Env string
	// Prefer is the step's own preference or its package's, or empty.
	Prefer Preference
	// Lock, unless it is nil, holds for the step in place of the policy's, as a subpackage's own does.
	Lock *Lock
	// Deterministic is the package's word that the function's output depends only on its input.
	Deterministic bool
	// Origin says where its input is written. It may be nil.
	Origin *function.Origin
}

// Label returns the shortest name by which a user knows the step's function.
func (s Step) Label() string {
	if s.Function.Folder != "" && strings.Trim(s.Function.ID, "./") == "" {
		dir, _ := filepath.Abs(s.Function.Folder) // ".." is no name
		return filepath.Base(dir)
	}
	if s.Function.ID != "" {
		return s.Function.ID
	}
	return s.Function.String()
}

// Preference decides between a faster executor and a newer release.
type Preference string

// The preferences.
const (
	// Fastest takes the first executor that has a suitable release.
	Fastest Preference = "fastest"
	// Newest takes the highest suitable release, and may ask registries for it.
	Newest Preference = "newest"
)

// ParsePreference checks a preference, which may be empty.
func ParsePreference(text string) (Preference, error) {
	if p := Preference(text); p == "" || p == Fastest || p == Newest {
		return p, nil
	}
	return "", fmt.Errorf("prefer must be %q or %q, not %q", Fastest, Newest, text)
}

// Policy is what the user asks of every step.
type Policy struct {
	// Prefer overrides the steps' own preference. DefaultPrefer yields to it.
	Prefer, DefaultPrefer Preference
	// Executors restricts the choice to these names, unless it is empty.
	Executors []string
	// Offline forbids the network.
	Offline bool
	// StandIn lets an offer serve that is only the nearest to what a step names.
	StandIn bool
	// Lock pins releases, and may be nil. With Locked, it must pin every step.
	Lock   *Lock
	Locked bool
}

// Candidate is an executor's offer, or its refusal to make one.
type Candidate struct {
	Executor string
	// Offer is nil if the executor declined.
	Offer *executor.Offer
	// Refusal is then why.
	Refusal error
	// Lost says why it was not chosen, and is empty for the one that was.
	Lost string
}

// Choice is the plan for one step.
type Choice struct {
	Step Step
	// Executor is empty, and Offer nil, if nothing can run the step.
	Executor string
	Offer    *executor.Offer
	Reason   string
	// Notes are caveats, such as a limit that will not be enforced.
	Notes      []string
	Candidates []Candidate
}

// Version returns the chosen release, or "" if it is not known.
func (c Choice) Version() string {
	if c.Offer == nil {
		return ""
	}
	return c.Offer.Version
}

// Err says why nothing can run the step, or is nil.
func (c Choice) Err() error {
	if c.Offer != nil {
		return nil
	}
	return &UnplannedError{c}
}
