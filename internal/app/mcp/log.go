package mcp

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/progress"
)

const (
	maxTail          = 256 << 10
	maxProgress      = 200
	progressInterval = 100 * time.Millisecond
	// heartbeat keeps a client from giving up on work that has nothing new to say.
	heartbeat = 5 * time.Second
)

// tail keeps the last lines that are written to it. It never keeps the end of a
// line without its start, in which a secret would not be recognised.
type tail struct {
	mu            sync.Mutex
	text          []byte
	cut, skipping bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if len(t.text) > 2*maxTail && !t.skipping {
		t.text, t.cut, t.skipping = t.text[len(t.text)-maxTail:], true, true
	}
	if t.skipping {
		_, rest, found := bytes.Cut(t.text, []byte("\n"))
		t.text, t.skipping = rest, !found
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cut {
		return earlierLinesNote + string(t.text)
	}
	return string(t.text)
}

// lastLine returns the last one that is whole.
func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	whole := bytes.TrimSpace(t.text[:bytes.LastIndexByte(t.text, '\n')+1])
	return string(whole[bytes.LastIndexByte(whole, '\n')+1:])
}

// callLog is a call's [frontend.Console]. It keeps messages for the result, and tells
// the client of the newest as progress. It may be written to after the call has ended.
type callLog struct {
	tail
	// status holds the newest message that has not been sent.
	status chan string
	stop   func()
}

func newCallLog(ctx context.Context, req *sdk.CallToolRequest, secrets *secrets) *callLog {
	l := &callLog{status: make(chan string, 1), stop: func() {}}
	token := req.Params.GetProgressToken()
	if token == nil {
		return l
	}
	var reporter sync.WaitGroup
	finished := make(chan struct{})
	l.stop = func() { close(finished); reporter.Wait() }
	reporter.Go(func() {
		message := req.Params.Name
		for sent := 1.0; ; sent++ {
			select {
			case message = <-l.status:
			case <-time.After(heartbeat):
			case <-finished:
				return
			}
			text, _, _ := strings.Cut(secrets.hide(message), "\n")
			if len(text) > maxProgress {
				text = firstLines(text, maxProgress) + "..."
			}
			// The call goes on whether or not the client hears of it.
			_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: sent, Message: console.Plain(text)})
			select {
			case <-time.After(progressInterval):
			case <-finished:
				return
			}
		}
	})
	return l
}

// finish ends the progress, and returns the messages.
func (l *callLog) finish() string {
	l.stop()
	return l.String()
}

func (l *callLog) Write(p []byte) (int, error) {
	n, err := l.tail.Write(p)
	if bytes.IndexByte(p, '\n') >= 0 {
		l.Busy(l.lastLine())
	}
	return n, err
}

func (l *callLog) Printf(format string, args ...any) { fmt.Fprintf(l, format+"\n", args...) }

func (l *callLog) Warnf(format string, args ...any) { l.Printf("warning: "+format, args...) }

// Busy replaces any message that is waiting to be sent.
func (l *callLog) Busy(label string) {
	for {
		select {
		case l.status <- label:
			return
		case <-l.status:
		}
	}
}

func (l *callLog) Transfer(label string, done, _ int64) {
	l.Busy(fmt.Sprintf("%s: %s", label, progress.Size(done)))
}

func (*callLog) Idle() {}

func (*callLog) Paint(_ console.Colour, text string) string { return text }
