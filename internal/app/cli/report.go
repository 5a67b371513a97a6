package cli

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
)

// shownLines is how many lines of each kind a passing step may print.
const shownLines = 10

// stepPrinter prints a line for each step of a render, and what its function reported.
type stepPrinter struct {
	*app
	labelWidth int
	findings   *frontend.Findings
}

func (a *app) newStepPrinter(choices []plan.Choice) stepPrinter {
	p := stepPrinter{app: a}
	for _, choice := range choices {
		p.labelWidth = max(p.labelWidth, min(len(releaseLabel(choice)), 40))
	}
	return p
}

func releaseLabel(choice plan.Choice) string {
	return strings.TrimSpace(console.Plain(choice.Step.Label() + " " + choice.Version()))
}

func (p stepPrinter) Started(choice plan.Choice, done, total int) {
	p.console.Progress(releaseLabel(choice), done, total)
}

func (p stepPrinter) Finished(report render.Report) {
	p.findings.Step(report)
	if p.folder != "" && p.truncate && !isNotable(report) {
		return
	}
	mark := p.console.Paint(console.Green, "ok  ")
	if report.Err != nil {
		mark = p.console.Paint(console.Red, "FAIL")
	} else if report.Skipped {
		mark = p.console.Paint(console.Faint, "skip")
	}
	details := fmt.Sprintf("%-9s %7s", report.Choice.Executor, formatDuration(report.Duration))
	if report.Cached {
		details += "  cached"
	}
	if report.Step.Package != "." {
		details += "  in " + report.Step.Package
	}
	if report.Step.Name != "" {
		details += "  (" + report.Step.Name + ")"
	}
	p.console.Printf("%s %-*s  %s", mark, p.labelWidth, releaseLabel(report.Choice), p.console.Paint(console.Faint, console.Plain(details)))

	var notable, informative []string
	for _, result := range report.Results {
		if result.Severity == kpt.SeverityError || result.Severity == kpt.SeverityWarning {
			notable = append(notable, describeResult(result))
		} else {
			informative = append(informative, describeResult(result))
		}
	}
	var logged []string
	for line := range strings.Lines(strings.TrimSpace(report.Stderr)) {
		logged = append(logged, "stderr: "+strings.TrimRight(line, "\r\n"))
	}
	for _, name := range report.Deleted {
		notable = append(notable, "deleted "+name)
	}
	p.printIndented(notable, false)
	p.printIndented(informative, report.Err == nil)
	p.printIndented(logged, report.Err == nil)
}

// isNotable reports whether a step is worth its lines among many packages.
func isNotable(report render.Report) bool {
	return report.Err != nil || len(report.Deleted) > 0 || slices.ContainsFunc(report.Results, func(r function.Result) bool {
		return r.Severity == kpt.SeverityError || r.Severity == kpt.SeverityWarning || strings.Contains(r.Message, "unlike the image")
	})
}

func (a *app) printIndented(lines []string, mayTruncate bool) {
	if mayTruncate && a.truncate && len(lines) > shownLines+1 {
		lines = append(lines[:shownLines:shownLines], fmt.Sprintf("... and %d more; --truncate-output=false shows all", len(lines)-shownLines))
	}
	if len(lines) > 0 {
		const indent = "       "
		a.console.Printf("%s%s", indent, strings.ReplaceAll(console.Plain(strings.Join(lines, "\n")), "\n", "\n"+indent))
	}
}

func describeResult(r function.Result) string {
	var about []string
	if r.File != nil {
		about = append(about, r.File.Path)
	}
	if ref := r.ResourceRef; ref != nil {
		about = append(about, ref.Kind, path.Join(ref.Namespace, ref.Name))
	}
	if r.Field != nil {
		about = append(about, r.Field.Path)
	}
	text := string(cmp.Or(r.Severity, kpt.SeverityInfo)) + ": " + strings.TrimSpace(r.Message)
	if about = slices.DeleteFunc(about, func(s string) bool { return s == "" }); len(about) > 0 {
		text += " (" + strings.Join(about, " ") + ")"
	}
	return text
}

func formatDuration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1fms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2fs", d.Seconds())
}

func (a *app) notes() frontend.Notes { return frontend.Notes{Console: a.console, Truncate: a.truncate} }
