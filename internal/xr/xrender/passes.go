package xrender

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Pass is what one pass did while an XR settled. It names fields, and never their values.
type Pass struct {
	Number           int
	Created, Deleted []string
	Changed          []Change
	// Failure is empty unless a pipeline failed, which a cluster tries again.
	Failure string
}

// Change is the fields of a resource or an XR that a pass wrote anew.
type Change struct {
	Resource string
	Fields   []string
}

func (c Change) String() string { return c.Resource + ": " + strings.Join(xr.Bounded(c.Fields), ", ") }

func (p Pass) isQuiet() bool { return len(p.Created)+len(p.Changed)+len(p.Deleted) == 0 }

// Lines says what the pass did. It leaves out an XR's conditions, which follow from the rest.
func (p Pass) Lines() (lines []string) {
	for _, resource := range p.Created {
		lines = append(lines, "created "+resource)
	}
	for _, c := range p.Changed {
		c.Fields = slices.DeleteFunc(slices.Clone(c.Fields), func(path string) bool { return strings.HasPrefix(path, "status.conditions") })
		if len(c.Fields) > 0 {
			lines = append(lines, "changed "+c.String())
		}
	}
	for _, resource := range p.Deleted {
		lines = append(lines, "deleted "+resource)
	}
	if p.Failure != "" {
		lines = append(lines, "failed: "+p.Failure)
	}
	return lines
}

// Story tells what each pass did. Of passes that repeat earlier ones, it says only that.
func Story(passes []Pass) (lines []string) {
	seen, repeating := map[string]bool{}, false
	for _, p := range passes {
		done := p.Lines()
		switch text := strings.Join(done, "\n"); {
		case text == "":
		case !seen[text]:
			seen[text], repeating = true, false
			for _, line := range done {
				lines = append(lines, fmt.Sprintf("pass %d: %s", p.Number, line))
			}
		case !repeating:
			repeating, lines = true, append(lines, fmt.Sprintf("pass %d and on: as before", p.Number))
		}
	}
	return lines
}

// neverSettles names what the last passes still did.
func neverSettles(passes []Pass) error {
	var restless []string
	for _, p := range passes[len(passes)-xr.MaxStalled/2:] {
		for _, resource := range p.Deleted {
			restless = append(restless, resource+" comes and goes")
		}
		for _, c := range p.Changed {
			restless = append(restless, c.String()+" keeps changing")
		}
	}
	for _, resource := range passes[len(passes)-1].Created {
		if !slices.Contains(restless, resource+" comes and goes") {
			restless = append(restless, resource+" is new")
		}
	}
	// An XR's conditions change with its resources, and are the cause only if nothing else is.
	restless = distinct(restless)
	if causes := slices.DeleteFunc(slices.Clone(restless), func(line string) bool { return strings.Contains(line, ": status.conditions") }); len(causes) > 0 {
		restless = causes
	}
	return fmt.Errorf("it never settles, so a cluster would write without end; after %d passes:\n  %s", len(passes), strings.Join(xr.Bounded(restless), "\n  "))
}

func isReady(composite *structpb.Struct) bool {
	conditions, _ := object.Conditions(composite)
	return slices.ContainsFunc(conditions, func(c crossplane.Condition) bool { return c.Type == "Ready" && c.Status == "True" })
}

// checkReady says what an XR that has settled still waits for.
func (s *settling) checkReady(result *xr.Result) error {
	switch {
	case isReady(result.Composite):
		return nil
	case result.Paused:
		return fmt.Errorf("%w, because it is paused", ErrNeverReady)
	}
	var waits []string
	for _, id := range s.unready {
		r := s.resources[id]
		why := cmp.Or(r.held, "no step marks it ready; add function-auto-ready or, for a kind that has no condition Ready, mark it yourself")
		if r.refused {
			why = "a cluster would refuse it"
		} else if status := s.statuses[id]; status != nil && !isReady(status) {
			why = "it is an XR that is not Ready"
		}
		waits = append(waits, r.label+": "+why)
	}
	if len(waits) == 0 {
		waits = []string{"a step that marks the XR itself as not ready; see its warnings, and set what it waits for with --mocks"}
	}
	return fmt.Errorf("%w; it waits for:\n  %s", ErrNeverReady, strings.Join(xr.Bounded(waits), "\n  "))
}

// Graph draws the passes of XRs as a Mermaid flowchart. Its zero value is empty.
type Graph struct {
	body  strings.Builder
	count int
}

// Add draws one XR, with a box for each pass that did something.
func (g *Graph) Add(report Report) {
	g.count++
	previous := fmt.Sprint("xr", g.count)
	fmt.Fprintf(&g.body, "  %s([\"%s\"])\n", previous, mermaidText(report.Name))
	for _, p := range report.Passes {
		p.Failure, _, _ = strings.Cut(p.Failure, "\n")
		box, lines := fmt.Sprintf("xr%dpass%d", g.count, p.Number), p.Lines()
		if len(lines) == 0 {
			continue
		}
		fmt.Fprintf(&g.body, "  subgraph %s [\"pass %d\"]\n", box, p.Number)
		for i, line := range lines {
			fmt.Fprintf(&g.body, "    %s_%d[\"%s\"]\n", box, i, mermaidText(line))
		}
		fmt.Fprintf(&g.body, "  end\n  %s --> %s\n", previous, box)
		previous = box
	}
}

func (g *Graph) String() string { return "flowchart LR\n" + g.body.String() }

// mermaidText writes as an entity each character that could be markup.
func mermaidText(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r < ' ' || strings.ContainsRune("\"#&<>`%\\*$;", r) {
			fmt.Fprintf(&safe, "#%d;", r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
