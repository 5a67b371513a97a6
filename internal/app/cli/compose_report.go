package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// composeReport prints each XR's report as it arrives, and sums them up.
type composeReport struct {
	*app
	tally    xrender.Tally
	graph    xrender.Graph
	failures []error
	// warned counts the XRs that gave each warning, which is printed for the first.
	warned   map[string]int
	warnings []string
	// refused does the same for refusals, without the names of their objects.
	refused  map[xrender.Refusal]int
	refusals []xrender.Refusal
	// failedAs names the first XR that had each error.
	failedAs map[string]string
}

func (r *composeReport) say(colour console.Colour, label, text string) {
	r.console.Printf("%s %s", r.console.Paint(colour, label), console.Plain(text))
}

func (r *composeReport) add(report xrender.Report) error {
	r.tally.Add(report)
	if len(report.Passes) > 0 {
		r.graph.Add(report)
		lines := xrender.Story(report.Passes)
		if report.Err == nil {
			lines = append(lines, fmt.Sprintf("pass %d: settled", len(report.Passes)))
		}
		r.console.Printf("%s", console.Plain(strings.Join(append([]string{report.Name + ":"}, lines...), "\n  ")))
	}
	seen := map[string]bool{}
	for _, warning := range report.Warnings {
		if seen[warning] {
			continue
		}
		seen[warning] = true
		if r.warned[warning]++; r.warned[warning] == 1 {
			r.warnings = append(r.warnings, warning)
			r.console.Warnf("%s: %s", report.Name, warning)
		}
	}
	for _, deletion := range report.Deleted {
		r.say(console.Yellow, "would delete", deletion)
	}
	for _, orphan := range report.Orphaned {
		r.say(console.Yellow, "would orphan", orphan)
	}
	for _, held := range report.Held {
		r.say(console.Yellow, "would hold", held)
	}
	r.refuse(report)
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

func (r *composeReport) refuse(report xrender.Report) {
	seen := map[xrender.Refusal]bool{}
	for _, refusal := range report.Refusals {
		common := xrender.Refusal{Subject: refusal.Subject, Fault: refusal.Fault}
		if seen[common] {
			continue
		}
		seen[common] = true
		if r.refused[common]++; r.refused[common] == 1 {
			r.refusals = append(r.refusals, common)
			r.say(console.Red, "refused:", report.Position+": "+report.Name+": "+refusal.String())
		}
	}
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

func (r *composeReport) finish(gates xrender.Gates) error {
	for _, warning := range r.warnings {
		if others := r.warned[warning] - 1; others > 0 {
			r.console.Warnf("%s: %s", english.Count(others, "more XR"), warning)
		}
	}
	for _, refusal := range r.refusals {
		if others := r.refused[refusal] - 1; others > 0 {
			r.say(console.Red, "refused:", english.Count(others, "more XR")+": "+refusal.String())
		}
	}
	if kinds := r.tally.Unchecked(); len(kinds) > 0 {
		r.console.Printf("note: not checked, for want of a schema (see --crds and --xrd): %s", console.Plain(strings.Join(kinds, ", ")))
	}
	problems := slices.Concat(r.failures, r.tally.Problems(gates))
	if len(problems) == 0 {
		return nil
	}
	for _, problem := range problems[:len(problems)-1] {
		r.console.Errorf("%v", problem)
	}
	return problems[len(problems)-1]
}
