package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/executor"
)

// UnplannedError is the failure to find an executor for a step. Its text has the
// cause and the next step; the choice has what every executor said.
type UnplannedError struct{ Choice Choice }

func (e *UnplannedError) Error() string {
	step, candidates := e.Choice.Step, e.Choice.Candidates
	text := "cannot run " + step.Function.String() + ":"
	if step.Position != "" {
		text = step.Position + ": " + text
	}
	switch causes := summarize(telling(candidates)); len(causes) {
	case 0:
		text += " " + e.Choice.Reason
	case 1:
		text += " " + causes[0].text()
	default:
		for _, c := range causes {
			text += "\n  " + c.executor + ": " + c.text()
		}
	}
	return text
}

// telling returns the candidates that best say why a step cannot run, and any stand-in, which is a way out.
func telling(candidates []Candidate) []Candidate {
	standsIn := func(c Candidate) bool { return c.Offer != nil && c.Offer.StandIn != "" }
	rank := func(c Candidate) int {
		switch {
		case errors.Is(c.Refusal, errLeftOut):
			return 0
		case errors.Is(c.Refusal, executor.ErrUnconcerned):
			return 1
		case standsIn(c):
			return 2
		case errors.Is(c.Refusal, executor.ErrUnavailable):
			return 3
		default:
			return 4
		}
	}
	best := 0
	for _, c := range candidates {
		best = max(best, rank(c))
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return rank(c) < best && !standsIn(c) })
}

// cause is one reason, the first executor that gave it, and that executor's releases to which it applies.
type cause struct {
	executor, reason string
	releases         []string
}

func summarize(candidates []Candidate) (causes []cause) {
	for _, c := range candidates {
		i := slices.IndexFunc(causes, func(other cause) bool { return other.reason == c.Lost })
		if i < 0 {
			i, causes = len(causes), append(causes, cause{executor: c.Executor, reason: c.Lost})
		}
		if c.Offer != nil && c.Offer.Version != "" && c.Offer.StandIn == "" && c.Executor == causes[i].executor {
			causes[i].releases = append(causes[i].releases, c.Offer.Version)
		}
	}
	return causes
}

func (c cause) text() string {
	switch count := len(c.releases); {
	case count == 0:
		return c.reason
	case count > 8:
		return fmt.Sprintf("%s (has %d releases, %s to %s)", c.reason, count, c.releases[0], c.releases[count-1])
	default:
		return c.reason + " (has " + strings.Join(c.releases, ", ") + ")"
	}
}
