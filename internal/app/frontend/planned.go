package frontend

import (
	"cmp"

	"github.com/fnpipe/fnpipe/plan"
)

// PlannedStep is a step in the output of "plan -o json".
type PlannedStep struct {
	// Package is set in the plan of several.
	Package    string             `json:"package,omitempty"`
	Name       string             `json:"name,omitempty"`
	Position   string             `json:"position,omitempty"`
	Reference  string             `json:"reference"`
	Function   string             `json:"function"`
	Version    string             `json:"version"`
	Executor   string             `json:"executor"`
	Origin     string             `json:"origin,omitempty"`
	Digests    map[string]string  `json:"digests,omitempty"`
	Reason     string             `json:"reason"`
	Notes      []string           `json:"notes,omitempty"`
	Candidates []PlannedCandidate `json:"candidates,omitempty"`
}

// PlannedCandidate is an executor's offer for a step, or its refusal.
type PlannedCandidate struct {
	Executor string `json:"executor"`
	Version  string `json:"version,omitempty"`
	Origin   string `json:"origin,omitempty"`
	Chosen   bool   `json:"chosen"`
	Reason   string `json:"reason"`
}

// PlannedSteps describes a plan and, if it is to explain, each candidate.
func PlannedSteps(choices []plan.Choice, explain bool) []PlannedStep {
	steps := make([]PlannedStep, len(choices))
	for i, choice := range choices {
		steps[i] = newPlannedStep(choice, explain)
	}
	return steps
}

func newPlannedStep(c plan.Choice, explain bool) PlannedStep {
	step := PlannedStep{
		Name: c.Step.Name, Position: c.Step.Position, Reference: c.Step.Function.String(), Function: c.Step.Label(),
		Version: c.Version(), Executor: c.Executor, Reason: c.Reason, Notes: c.Notes,
	}
	if c.Offer != nil {
		step.Origin, step.Digests = c.Offer.Origin, c.Offer.Digests
	}
	if !explain {
		return step
	}
	for _, candidate := range c.Candidates {
		listed := PlannedCandidate{Executor: candidate.Executor, Chosen: candidate.Lost == "", Reason: cmp.Or(candidate.Lost, "chosen")}
		if candidate.Offer != nil {
			listed.Version, listed.Origin = candidate.Offer.Version, candidate.Offer.Origin
		}
		step.Candidates = append(step.Candidates, listed)
	}
	return step
}
