package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
)

// Lock pins the release for each function and tag that steps name.
type Lock v1alpha1.Lock

// Lockable reports whether the step's function has releases. A command line, an address or a folder has none.
func (s Step) Lockable() bool { return s.Function.HasReleases() }

func lockKey(step Step) (name, tag string) {
	ref := step.Function
	return cmp.Or(ref.Repository, ref.ID), cmp.Or(ref.Digest, string(ref.Tag))
}

// Entry returns the lock's entry for a step, or nil. The lock may be nil.
func (l *Lock) Entry(step Step) *v1alpha1.LockedFunction {
	if !step.Lockable() {
		return nil
	}
	return l.find(lockKey(step))
}

func (l *Lock) find(name, tag string) *v1alpha1.LockedFunction {
	if l == nil {
		return nil
	}
	for i, entry := range l.Functions {
		if entry.Function == name && entry.Tag == tag {
			return &l.Functions[i]
		}
	}
	return nil
}

// LockFor returns the lock that holds for a step, or nil.
func (p Policy) LockFor(step Step) *Lock { return cmp.Or(step.Lock, p.Lock) }

func (l *Lock) pin(step Step) *executor.Release {
	entry := l.Entry(step)
	if entry == nil {
		return nil
	}
	return &executor.Release{Version: entry.Version, Digests: entry.Digests}
}

// NewLock pins what was chosen. Where a release is the same as in the previous
// lock, which may be nil, the digests that other platforms recorded are kept.
func NewLock(choices []Choice, previous *Lock) (*Lock, error) {
	lock := &Lock{APIVersion: v1alpha1.APIVersion, Kind: v1alpha1.LockKind, Functions: []v1alpha1.LockedFunction{}}
	for _, c := range choices {
		if !c.Step.Lockable() || lock.Entry(c.Step) != nil {
			continue
		}
		if err := c.Err(); err != nil {
			return nil, err
		}
		if c.Offer.StandIn != "" {
			return nil, fmt.Errorf("%s: cannot lock %s to a stand-in; leave out --stand-in", c.Step.Position, c.Step.Function)
		}
		if c.Offer.Version == "" && len(c.Offer.Digests) == 0 {
			return nil, fmt.Errorf("%s: cannot lock %s: %s has no version or digest", c.Step.Position, c.Step.Function, c.Offer.Origin)
		}
		entry := v1alpha1.LockedFunction{Version: c.Offer.Version, Source: c.Offer.Source, Digests: map[string]string{}}
		entry.Function, entry.Tag = lockKey(c.Step)
		if pin := previous.pin(c.Step); pin != nil && sameRelease(c.Offer.Release, *pin) {
			entry.Source = cmp.Or(previous.Entry(c.Step).Source, entry.Source)
			maps.Copy(entry.Digests, pin.Digests)
		}
		maps.Copy(entry.Digests, c.Offer.Digests)
		lock.Add(entry)
	}
	return lock, nil
}

func sameRelease(a, b executor.Release) bool {
	for kind, digest := range a.Digests {
		if other, ok := b.Digests[kind]; ok && other != digest {
			return false
		}
	}
	return a.Version == b.Version
}

// Add adds entries, and keeps the lock sorted.
func (l *Lock) Add(entries ...v1alpha1.LockedFunction) {
	l.Functions = append(l.Functions, entries...)
	slices.SortFunc(l.Functions, func(a, b v1alpha1.LockedFunction) int {
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Tag, b.Tag))
	})
}

// Over returns a lock with the entries of l, and those of outer for all else. Either may be nil.
func (l *Lock) Over(outer *Lock) *Lock {
	if l == nil {
		return outer
	}
	merged := *l
	if outer != nil {
		merged.Functions = slices.Concat(l.Functions, outer.Functions) // of which the first that fits is found
	}
	return &merged
}

// Unused returns the entries of functions that none of the steps needs.
func (l *Lock) Unused(steps []Step) (unused []v1alpha1.LockedFunction) {
	used := map[*v1alpha1.LockedFunction]bool{}
	for _, step := range steps {
		used[l.Entry(step)] = true
	}
	for i := range l.Functions {
		if !used[&l.Functions[i]] && !IsModule(l.Functions[i]) {
			unused = append(unused, l.Functions[i])
		}
	}
	return unused
}
