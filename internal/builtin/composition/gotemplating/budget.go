package gotemplating

import (
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/limit"
)

// Limits on one execution of a template.
const (
	maxItems    = 1_000_000
	maxCompared = 20_000
	maxSteps    = 10_000_000
	maxDepth    = 1024
	maxNesting  = 512
)

// budget is what one execution has used, over the template and all it includes.
type budget struct {
	cancelled    func() error
	steps, depth int
	// held is the size of the output, with that of the includes under way.
	held     int
	exceeded error
}

func (b *budget) check() error {
	switch {
	case b.held > limit.MaxText:
		b.exceeded = fmt.Errorf("the template's output is over the limit of %d MiB", limit.MaxText>>20)
	case b.depth > maxDepth:
		b.exceeded = fmt.Errorf("templates include each other past the limit of %d levels", maxDepth)
	case b.steps > maxSteps:
		b.exceeded = fmt.Errorf("the template is over the limit of %d loop turns and includes", maxSteps)
	default:
		b.exceeded = b.cancelled()
	}
	return b.exceeded
}

// output collects a template's text and charges it to a budget.
type output struct {
	*budget
	text strings.Builder
	// source is the script's bytes, or nil if pieces are not wanted.
	source []byte
	pieces []piece
	// action is the offset in source of the action under way.
	action int
}

// note records where in the template the next text comes from. A slice of source
// ends where that does, and so its capacity gives its offset.
func (o *output) note(p []byte) {
	if len(o.source) == 0 {
		return
	}
	literal := cap(p) > 0 && &p[:cap(p)][cap(p)-1] == &o.source[len(o.source)-1]
	from := o.action
	if literal {
		from = len(o.source) - cap(p)
	}
	if len(p) == 0 {
		o.action = from
	} else if len(o.pieces) < maxPieces {
		o.pieces = append(o.pieces, piece{int32(o.text.Len()), int32(from), literal}) //nolint:gosec // Both are within limit.MaxText.
	}
}

func (o *output) Write(p []byte) (int, error) {
	if len(p) == 0 {
		o.note(p)
		return 0, nil
	}
	switch &p[0] {
	case &marks[markStep]:
		o.steps++
	case &marks[markEnter]:
		o.steps++
		o.depth++
	case &marks[markLeave]:
		o.depth--
	default:
		o.note(p)
		if o.held += len(p); o.held <= limit.MaxText {
			o.text.Write(p)
		}
	}
	return len(p), o.check()
}
