package xdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/textdiff"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// Action is what would become of an object.
type Action string

// The actions. An orphan keeps running with no XR to track it, and what is held waits for approval to be deleted.
const (
	Create Action = "create"
	Update Action = "change"
	Delete Action = "delete"
	Orphan Action = "orphan"
	Hold   Action = "hold"
)

// Plan is all that a change would do. No text in it has a Secret's value.
type Plan struct {
	// Version is that of this format.
	Version  int       `json:"version"`
	Counts   Counts    `json:"counts"`
	Warnings []string  `json:"warnings,omitempty"`
	Subjects []Subject `json:"subjects" jsonschema:"each XR, claim, Composition or XRD that has a change, a warning or an error"`
}

// Counts has the number of objects for each action, of the XRs that were planned for, and of the subjects that failed.
type Counts struct {
	Create int `json:"create"`
	Change int `json:"change"`
	Delete int `json:"delete"`
	Orphan int `json:"orphan"`
	Hold   int `json:"hold"`
	XRs    int `json:"xrs"`
	Failed int `json:"failed"`
}

// Subject is an XR or a claim, with all that it composes, or a Composition or an XRD.
type Subject struct {
	Name     string   `json:"name"`
	Position string   `json:"position,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Errors   []string `json:"errors,omitempty"`
}

// Change is what would become of one object.
type Change struct {
	Action     Action `json:"action" jsonschema:"create, change, delete, orphan or hold"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	Composite  string `json:"composite,omitempty" jsonschema:"the XR that composes it"`
	Resource   string `json:"resource,omitempty" jsonschema:"its name in that XR's pipeline"`
	Awaits     string `json:"awaits,omitempty" jsonschema:"the approval that a held deletion waits for"`
	Diff       string `json:"diff,omitempty"`
}

// Changes reports whether anything would change.
func (p *Plan) Changes() bool {
	return slices.ContainsFunc(p.Subjects, func(s Subject) bool { return len(s.Changes) > 0 })
}

// Err is nil unless part of the plan failed.
func (p *Plan) Err() error {
	for _, s := range p.Subjects {
		if len(s.Errors) > 0 {
			return fmt.Errorf("the plan is not whole: %d failed, of which the first is %s", p.Counts.Failed, s.Name)
		}
	}
	return nil
}

// teach adds every secret that the job has met.
func (j *job) teach(ctx context.Context, known *sensitive.Values) {
	for _, o := range j.cluster.Objects(ctx) {
		known.AddObject(o)
	}
	for _, value := range j.details {
		known.Add(string(value))
	}
}

func (w *world) report(ctx context.Context, jobs []*job, known *sensitive.Values) (*Plan, error) {
	var denied, unchecked []string
	for _, j := range jobs {
		j.teach(ctx, known)
		unchecked = append(unchecked, j.unchecked...)
		for _, e := range j.edits {
			if e.denied {
				denied = append(denied, object.Identify(e.after).Kind)
			}
		}
	}
	list := func(items []string) string { slices.Sort(items); return strings.Join(slices.Compact(items), ", ") }
	if len(denied) > 0 {
		w.warnings = append(w.warnings, "compared locally, since a dry run takes the right to write; the server's defaults and admission rules may differ for: "+list(denied))
	}
	if len(unchecked) > 0 {
		w.warnings = append(w.warnings, "not checked, for want of a schema (see --crds): "+list(unchecked))
	}
	w.warnings = append(w.warnings, w.mocks.Unused()...)
	p := &Plan{Version: 1, Warnings: hidden(known, w.warnings), Subjects: []Subject{}}
	counts := map[Action]*int{Create: &p.Counts.Create, Update: &p.Counts.Change, Delete: &p.Counts.Delete, Orphan: &p.Counts.Orphan, Hold: &p.Counts.Hold}
	creators := map[object.Identity]string{}
	for _, j := range jobs {
		id := object.Identify(j.root.object)
		s, diff := Subject{Name: id.String(), Position: j.root.position}, sensitive.Diff{Known: known.Extend(), Colour: w.Colour}
		for _, e := range j.edits {
			change, err := j.describe(e, diff)
			if err != nil {
				return nil, err
			}
			if made := object.Identify(e.after); change.Action == Create && creators[made.Unversioned()] != "" {
				j.fail(fmt.Errorf("%s also composes %s, and only one XR can control it", creators[made.Unversioned()], made))
				continue
			} else if change.Action == Create {
				creators[made.Unversioned()] = s.Name
			}
			*counts[change.Action]++
			s.Changes = append(s.Changes, change)
		}
		s.Warnings, s.Errors = hidden(diff.Known, j.last.warnings), hidden(diff.Known, j.failures)
		if xrender.ManifestKind(id) == "" {
			p.Counts.XRs++
		}
		if len(s.Errors) > 0 {
			p.Counts.Failed++
		}
		if len(s.Changes)+len(s.Warnings)+len(s.Errors) > 0 {
			p.Subjects = append(p.Subjects, s)
		}
	}
	return p, nil
}

// hidden returns each distinct message without its secrets.
func hidden(known *sensitive.Values, messages []string) (safe []string) {
	seen := map[string]bool{}
	for _, message := range messages {
		if !seen[message] {
			seen[message], safe = true, append(safe, known.Text(message))
		}
	}
	return safe
}

func (j *job) describe(e edit, diff sensitive.Diff) (Change, error) {
	id := object.Identify(cmp.Or(e.after, e.before))
	change := Change{Action: cmp.Or(e.action, Update), APIVersion: id.APIVersion, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Awaits: e.awaits}
	if e.before == nil {
		change.Action = Create
	} else if e.after == nil {
		change.Action = Delete
	}
	if c := j.composed[id.Unversioned()]; c != nil {
		change.Composite, change.Resource = c.Composite.String(), c.Name
	}
	side := func(name string, o *structpb.Struct) (textdiff.Side, error) {
		if o == nil {
			return textdiff.Side{Name: "/dev/null"}, nil
		}
		text, err := manifest.Marshal(shown(o))
		return textdiff.Side{Name: path.Join(name, id.Kind, id.Namespace, id.Name), Text: string(text)}, err
	}
	var text strings.Builder
	before, oldErr := side("before", e.before)
	after, newErr := side("after", e.after)
	err := errors.Join(oldErr, newErr, diff.Write(&text, before, after))
	change.Diff = text.String()
	return change, err
}
