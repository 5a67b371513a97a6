package xrender

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Gates are the reasons to fail that a user asks for.
type Gates struct{ FailOnDelete, FailOnWarning bool }

// Tally sums up the reports of a run.
type Tally struct {
	total, failed, refused, deleted, orphaned, held, warned int
	doubts, unchecked                                       []string
}

// Add counts a report.
func (t *Tally) Add(r Report) {
	t.total++
	if r.Err != nil {
		t.failed++
	} else if len(r.Refusals) > 0 {
		t.refused++
	}
	t.deleted, t.orphaned, t.warned = t.deleted+len(r.Deleted), t.orphaned+len(r.Orphaned), t.warned+len(r.Warnings)+r.inputWarnings
	t.held, t.doubts = t.held+len(r.Held), append(t.doubts, r.Doubts...)
	for _, kind := range r.Unchecked {
		if !slices.Contains(t.unchecked, kind) {
			t.unchecked = append(t.unchecked, kind)
		}
	}
}

// Unchecked lists the kinds that had no schema, in order.
func (t *Tally) Unchecked() []string { return slices.Sorted(slices.Values(t.unchecked)) }

// Problems says why the run fails, apart from the errors of single XRs.
func (t *Tally) Problems(gates Gates) (problems []error) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	add(t.total > 1 && t.failed > 0, "%d of %d XRs failed", t.failed, t.total)
	add(t.total > 1 && t.refused > 0, "a cluster would refuse part of %d of %d XRs; --validate=warn lets that pass", t.refused, t.total)
	add(t.total == 1 && t.refused > 0, "a cluster would refuse part of this; --validate=warn lets that pass")
	add(gates.FailOnDelete && t.deleted > 0, "--fail-on-delete: %s would be deleted", english.Count(t.deleted, "resource"))
	add(gates.FailOnDelete && t.orphaned > 0, "--fail-on-delete: %s would be orphaned", english.Count(t.orphaned, "resource"))
	add(gates.FailOnDelete && t.held > 0, "--fail-on-delete: %s would be held for deletion", english.Count(t.held, "resource"))
	add(gates.FailOnDelete && len(t.doubts) > 0, "--fail-on-delete: cannot tell what would be deleted:\n  %s", strings.Join(xr.Bounded(t.doubts), "\n  "))
	add(gates.FailOnWarning && t.warned > 0, "--fail-on-warning: %s", english.Count(t.warned, "warning"))
	return problems
}
