package executor

import "errors"

// Two kinds of refusal by [Executor.Offers], which a plan's error leaves out if it has a better cause.
var (
	// ErrUnconcerned marks the refusal of a step that was never meant for the executor.
	ErrUnconcerned = errors.New("the step is not for this executor")
	// ErrUnavailable marks the refusal of an executor that lacks something on this machine, where another may not.
	ErrUnavailable = errors.New("the executor is unavailable")
)

// ErrLastResort marks the refusal of an executor that could serve the step, though less surely than another.
// If no other does, it is asked again with [Request.LastResort].
var ErrLastResort = errors.New("the executor is a last resort")

// LastResort returns a refusal that is [ErrLastResort], with the text of err.
func LastResort(err error) error { return marked{err, ErrLastResort} }

// Unconcerned returns a refusal that is [ErrUnconcerned], with a text of its own.
func Unconcerned(reason string) error { return marked{errors.New(reason), ErrUnconcerned} }

// Unavailable returns a refusal that is [ErrUnavailable], with the text of err.
func Unavailable(err error) error { return marked{err, ErrUnavailable} }

type marked struct{ cause, mark error }

func (m marked) Error() string   { return m.cause.Error() }
func (m marked) Unwrap() []error { return []error{m.cause, m.mark} }
