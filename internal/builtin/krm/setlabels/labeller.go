package setlabels

import (
	"cmp"
	"slices"
	"sync"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

type labeller struct {
	step    *krm.Step
	entries []fieldspec.Entry
	places  table
	// additional are the places that the config names.
	additional []fieldspec.Rule

	mu sync.Mutex
	// replaced has the new value of each label that pods have lost.
	replaced map[fieldspec.Entry]string
}

func (l *labeller) label(r *resource.Resource) error {
	t := krm.TypeOf(r)
	targets := l.places.targets[t.Kind]
	if t.Kind == "" || krm.IsNamesake(r) {
		l.step.Depart("gave no selector to what is no workload", r, nil)
		targets = nil
	}
	if targets == nil {
		targets = l.places.targets[otherKinds]
	}
	// The old values are read first, as a pod's labels may be an alias of others.
	for _, target := range targets {
		if target.ofPods && target.Overlaps(t) {
			if err := target.Visit(l.step, r, l.noteReplaced); err != nil {
				return err
			}
		}
	}
	seen := make([]*yamltree.Node, 0, 4)
	for _, target := range targets {
		if !target.Overlaps(t) {
			continue
		}
		err := target.Visit(l.step, r, func(f fieldspec.Field) error {
			if target.mode == add && f.Value != nil && len(seen) < cap(seen) {
				if slices.Contains(seen, f.Value) {
					f.Depart(krm.ThroughAlias)
				}
				seen = append(seen, f.Value)
			}
			return l.set(f, target.mode)
		})
		if err != nil {
			return err
		}
	}
	for _, rule := range l.additional {
		if !rule.Selects(t) {
			continue
		}
		if err := rule.Visit(l.step, r, func(f fieldspec.Field) error { return f.SetEntries(l.entries) }); err != nil {
			return err
		}
	}
	return nil
}

func (l *labeller) set(f fieldspec.Field, mode mode) error {
	switch {
	case mode == update:
		return f.UpdateEntries(l.entries)
	case mode == narrow && f.Value.Len() == 0:
		f.Depart("gave no selector to what has none")
		return nil
	case f.Value != nil && f.Value.IsNull() || slices.ContainsFunc(l.entries, func(e fieldspec.Entry) bool {
		old := f.Value.Get(e.Key)
		return old != nil && old.Type() != yamltree.StringType
	}):
		f.Depart("replaced labels that are null or no strings")
	}
	return f.SetEntries(l.entries)
}

func (l *labeller) noteReplaced(labels fieldspec.Field) error {
	for _, entry := range l.entries {
		if old := labels.Value.Get(entry.Key); old != nil && old.Text() != entry.Value {
			l.mu.Lock()
			l.replaced[fieldspec.Entry{Key: entry.Key, Value: old.Text()}] = entry.Value
			l.mu.Unlock()
		}
	}
	return nil
}

// follow updates the affinity terms and the expressions that name a label which pods have lost.
func (l *labeller) follow(r *resource.Resource) error {
	return fieldspec.VisitAll(l.step, r, l.places.selectors[r.Kind()], func(selector fieldspec.Field) error {
		var err error
		for _, entry := range l.entries {
			err = cmp.Or(err, l.followValue(selector.Key("matchLabels").Key(entry.Key), entry.Key))
		}
		for i, expression := range selector.Value.Get("matchExpressions").Items() {
			for j := range expression.Get("values").Items() {
				value := selector.Key("matchExpressions").Item(i).Key("values").Item(j)
				if expression.Get("operator").Text() == "In" {
					err = cmp.Or(err, l.followValue(value, expression.Get("key").Text()))
				}
			}
		}
		return err
	})
}

func (l *labeller) followValue(f fieldspec.Field, key string) error {
	value, lost := l.replaced[fieldspec.Entry{Key: key, Value: f.Value.Text()}]
	if !lost || f.Value == nil {
		return nil
	}
	f.Depart("pointed a selector at a label's new value")
	return f.SetText(value)
}
