package compose

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/object"
)

// stepLog holds what a step logs until its secrets are known.
type stepLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *stepLog) write(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text.WriteString(strings.TrimSuffix(text, "\n") + "\n")
}

// passOn gives a step's log to that of the context, with the composite resource and the step on each line.
func (r *run) passOn(ctx context.Context, s *step, log *stepLog) {
	log.mu.Lock()
	defer log.mu.Unlock()
	if log.text.Len() == 0 {
		return
	}
	var lines strings.Builder
	for line := range strings.Lines(r.secrets.Text(log.text.String())) {
		fmt.Fprintf(&lines, "%s: step %q: %s", object.Identify(r.Composite), s.spec.Step, line)
	}
	function.Log(ctx, lines.String())
}
