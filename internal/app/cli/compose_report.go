package cli

import (
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// composeReport prints each XR's report as it arrives, and sums them up.
type composeReport struct {
	*app
	total, deleted, orphaned int
	failures                 []error
	// warned counts the XRs that gave each warning, which is printed for the first.
	warned   map[string]int
	warnings []string
	// failedAs names the first XR that had each error.
	failedAs map[string]string
}

func (r *composeReport) say(colour console.Colour, label, text string) {
	r.console.Printf("%s %s", r.console.Paint(colour, label), console.Plain(text))
}

func (r *composeReport) add(report xrender.Report) error {
	r.total = report.Total
	seen := map[string]bool{}
	for _, warning := range report.Warnings {
		if seen[warning] {
			continue
		}
		seen[warning] = true
		if r.warned[warning]++; r.warned[warning] == 1 {
			r.warnings = append(r.warnings, warning)
			r.say(console.Yellow, "warning:", report.Name+": "+warning)
		}
	}
	for _, deletion := range report.Deleted {
		r.say(console.Yellow, "would delete", deletion)
	}
	for _, orphan := range report.Orphaned {
		r.say(console.Yellow, "would orphan", orphan)
	}
	r.deleted, r.orphaned = r.deleted+len(report.Deleted), r.orphaned+len(report.Orphaned)
	if report.Err != nil {
		r.fail(report)
	}
	if console.IsTerminal(r.stdout) {
		r.console.Idle() // The bar would mix with the output.
	} else {
		r.console.Progress("composing", report.Number, report.Total)
	}
	_, err := r.stdout.Write(report.Output)
	return err
}

// fail spells out each distinct error once, since a thousand XRs may share one.
func (r *composeReport) fail(report xrender.Report) {
	text := report.Err.Error()
	if first, repeated := r.failedAs[text]; repeated {
		text = "the same error as " + first
	} else {
		r.failedAs[text] = report.Name
	}
	for _, prefix := range []string{report.Name, report.Position} {
		if prefix != "" {
			text = prefix + ": " + text
		}
	}
	r.failures = append(r.failures, errors.New(text))
}

func (r *composeReport) finish(failOnDelete bool) error {
	for _, warning := range r.warnings {
		if others := r.warned[warning] - 1; others > 0 {
			r.say(console.Yellow, "warning:", plural(others, "more XR")+": "+warning)
		}
	}
	problems := r.failures
	if r.total > 1 && len(r.failures) > 0 {
		problems = append(problems, fmt.Errorf("%d of %d XRs failed", len(r.failures), r.total))
	}
	if failOnDelete && r.deleted > 0 {
		problems = append(problems, fmt.Errorf("--fail-on-delete: %s would be deleted", plural(r.deleted, "resource")))
	}
	if failOnDelete && r.orphaned > 0 {
		problems = append(problems, fmt.Errorf("--fail-on-delete: %s would be orphaned", plural(r.orphaned, "resource")))
	}
	if len(problems) == 0 {
		return nil
	}
	for _, problem := range problems[:len(problems)-1] {
		r.say(console.Red, "error:", problem.Error())
	}
	return problems[len(problems)-1]
}
