package plan

import (
	"fmt"
	"sync"

	"github.com/fnpipe/fnpipe/function"
)

// Memo keeps a planner's choices, so that steps which ask the same of it get the same
// release, and its executors are asked once. It is safe for concurrent use.
type Memo struct{ choices sync.Map }

// question is all that a choice depends on, among planners that differ only as [Planner.Borrow] allows.
type question struct {
	function.Reference
	function.Protocol
	function.Limits
	Preference
	env, pins       string
	exact, thorough bool
}

func (p *Planner) question(step Step) question {
	return question{step.Function, step.Protocol, step.Limits, step.Prefer, step.Env, p.Policy.LockFor(step).Pins(step), p.Exact, p.Thorough}
}

// answer calls choose unless somebody has, and waits if somebody is.
func (m *Memo) answer(q question, choose func() Choice) Choice {
	once, known := m.choices.Load(q)
	if !known {
		once, _ = m.choices.LoadOrStore(q, sync.OnceValue(choose))
	}
	return once.(func() Choice)()
}

// Pins spells out what a lock demands of a step, so that two locks can be told to agree on it. The lock may be nil.
func (l *Lock) Pins(step Step) string {
	if l == nil {
		return ""
	}
	return fmt.Sprintf("%#v %#v", l.Entry(step), l.Modules())
}

// Borrow returns a planner for another lock, with p's executors and memo. Its Exact, Thorough and
// lock are its own to change, and its Close stops nothing.
func (p *Planner) Borrow(lock *Lock) *Planner {
	borrowed := *p
	borrowed.Policy.Lock, borrowed.borrowed = lock, true
	return &borrowed
}
