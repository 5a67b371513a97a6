package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// board has a call lead a batch of others, which are sure to be waiting. It returns their channels.
func (r rig) board(first string, others ...string) (answer string, ok bool, passengers []passenger) {
	r.call("")
	r.pool.idle[0].pace = time.Microsecond
	q := &queue{waiting: make(chan passenger, len(others))}
	for _, request := range others {
		passengers = append(passengers, newPassenger([]byte(request)))
		q.waiting <- passengers[len(passengers)-1]
	}
	output, ok := r.pool.callTogether(r.Context(), r.spec, []byte(first), q)
	if q.singly.Load() == ok {
		r.Errorf("after a batch that gave %v, singly is the same", ok)
	}
	return string(output), ok, passengers
}

func batchesWaitingCalls(r rig) {
	answer, ok, passengers := r.board("say first", "say 0", "say 1", "say 2")
	if !ok || !strings.HasSuffix(answer, " first") {
		r.Errorf("the first call got %q, %v", answer, ok)
	}
	for i, p := range passengers {
		if answer, _ := p.await(r.Context()); !strings.HasSuffix(string(answer), fmt.Sprint(" ", i)) {
			r.Errorf("call %d got %q", i, answer)
		}
	}
}

func retriesAFailedBatch(r rig) {
	for _, bad := range []string{"crash", "hang"} {
		_, ok, passengers := r.board("", bad, "")
		if _, answered := passengers[1].await(r.Context()); ok || answered {
			r.Errorf("a batch with %s was answered", bad)
		}
	}

	// Whichever way these fall into batches, each gets its own outcome.
	r.call("")
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	go func() { _, _ = r.pool.Call(ctx, r.spec, []byte("hang")) }()
	const calls = 40
	outcomes := make(chan error)
	for i := range calls {
		go func() {
			request := fmt.Sprint("say ", i)
			if i == calls/2 {
				request = "crash"
			}
			answer, err := r.pool.Call(ctx, r.spec, []byte(request))
			if _, crashed := errors.AsType[*CrashError](err); crashed != (request == "crash") || !crashed && !strings.HasSuffix(string(answer), fmt.Sprint(" ", i)) {
				outcomes <- fmt.Errorf("%s gives %q, %w", request, answer, err)
			} else {
				outcomes <- nil
			}
		}()
	}
	for range calls {
		if err := <-outcomes; err != nil {
			r.Error(err)
		}
	}
}
