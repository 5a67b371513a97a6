package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/findings"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// verdict is how one of many packages came out.
type verdict int

const (
	passed verdict = iota
	changed
	stale
	failed
	interrupted
)

// verdicts has the word for a package's line, and that for the summary.
var verdicts = [...]struct {
	mark, word string
	colour     console.Colour
}{
	passed:      {"ok     ", "ok", console.Green},
	changed:     {"changed", "changed", console.Green},
	stale:       {"stale  ", "stale", console.Yellow},
	failed:      {"FAIL   ", "failed", console.Red},
	interrupted: {word: "interrupted"},
}

// printPackage prints a package's line, and below it whatever its work printed.
func (a *app) printPackage(b batch, p *packageRun) error {
	if p.verdict == failed {
		for _, f := range findings.FromError(p.dir, p.err) {
			if f.Line > 0 {
				f.File += fmt.Sprint(":", f.Line)
			}
			p.console.Errorf("%s", strings.TrimPrefix(f.File+": "+f.Message, ": "))
		}
	}
	if p.verdict != interrupted && (!b.quiet || p.log.Len() > 0) {
		var text bytes.Buffer
		fmt.Fprintln(&text, a.console.Paint(verdicts[p.verdict].colour, verdicts[p.verdict].mark), oneLine(p.dir))
		for line := range bytes.Lines(p.log.Bytes()) {
			fmt.Fprintf(&text, "        %s", line)
		}
		_, _ = text.WriteTo(a.console)
	}
	p.log = bytes.Buffer{}
	if b.wholeOutput || p.out.Len() == 0 {
		return nil
	}
	a.console.Idle()
	_, err := p.out.WriteTo(a.stdout)
	p.out = bytes.Buffer{}
	return err
}

// summarize ends a run of many packages. The summary is its error if any has failed.
func (a *app) summarize(b batch, runs []*packageRun) error {
	var unwell []string
	for _, p := range runs {
		if p.err != nil {
			unwell = append(unwell, oneLine(p.dir))
		}
	}
	if len(unwell) > 0 {
		if b.wholeOutput {
			// What reads a pipe does not see the exit code, and might prune the resources that are missing.
			a.console.Printf("note: no resource is printed, since not every package has passed")
		}
		return errors.New(summary(runs) + "; see " + strings.Join(a.notes().Shortened(unwell), ", "))
	}
	if b.wholeOutput {
		if err := a.printDocuments(runs); err != nil {
			return err
		}
	}
	if len(runs) == 0 {
		a.console.Printf("no package has changed since %s", console.Plain(b.flags.selection.since))
	} else {
		a.console.Printf("%s", summary(runs))
	}
	return nil
}

func summary(runs []*packageRun) string {
	var counts [len(verdicts)]int
	for _, p := range runs {
		counts[p.verdict]++
	}
	var parts []string
	for v, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", verdicts[v].word))
		}
	}
	return english.Count(len(runs), "package") + ": " + cmp.Or(strings.Join(parts, ", "), "none")
}

// printDocuments joins the packages' streams of YAML.
func (a *app) printDocuments(runs []*packageRun) error {
	separator := ""
	for _, p := range runs {
		text := p.out.String()
		if text == "" {
			continue
		} else if !yamltree.HasStartMarker(text) {
			text = separator + text
		}
		if _, err := fmt.Fprint(a.stdout, text); err != nil {
			return err
		}
		separator = "---\n"
	}
	return nil
}
