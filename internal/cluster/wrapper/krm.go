package wrapper

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/tracing"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

const (
	// MaxOutput is the size in bytes of the largest ResourceList that a function may print.
	MaxOutput = 64 << 20

	// outcomeHeader holds a summary as JSON. The body is the log and then the output.
	outcomeHeader = "Fnpipe-Outcome"
)

// Outcome is what one run of a KRM function left behind.
type Outcome struct {
	Output, Log []byte `json:"-"`
	ExitCode    int
	OutOfMemory bool
	// Fault says why the function could not run to its end.
	Fault string
}

type summary struct {
	Outcome
	LogSize int
}

func (s Server) callKRM(w http.ResponseWriter, r *http.Request) {
	// All of the input comes first, so a function never acts on a part of it.
	input, err := readSized(r.Body, r.ContentLength)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	outcome := s.runKRM(r.Context(), input)
	header, _ := json.Marshal(summary{outcome, len(outcome.Log)}) // these types cannot fail
	w.Header().Set(outcomeHeader, string(header))
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(len(outcome.Log)+len(outcome.Output)))
	_, _ = w.Write(outcome.Log) // the caller sees a short body
	_, _ = w.Write(outcome.Output)
}

func (s Server) runKRM(ctx context.Context, input []byte) Outcome {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	stdout, stderr := &process.Output{Limit: MaxOutput, Full: kill}, &process.Log{}
	cmd := process.Command(ctx, s.Command[0], s.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), stdout, stderr
	if parent := tracing.Parent(ctx); parent != "" {
		cmd.Env = append(os.Environ(), "TRACEPARENT="+parent)
	}
	killsBefore := oomKills()
	if err := cmd.Start(); err != nil {
		return Outcome{Fault: "cannot start the function: " + err.Error()}
	}
	outcome := Outcome{ExitCode: process.Reap(cmd)}
	outcome.Log = stderr.Bytes()
	if stdout.Overflowed {
		outcome.Fault = fmt.Sprintf("the function printed over %d MiB", MaxOutput>>20)
		return outcome
	}
	outcome.Output, outcome.OutOfMemory = stdout.Text, outcome.ExitCode == process.ExitKilled && oomKills() > killsBefore
	return outcome
}

// CallKRM is the runner's side of a call. An error means that the transport failed.
func CallKRM(ctx context.Context, transport http.RoundTripper, input []byte) (Outcome, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://function/", bytes.NewReader(input))
	if err != nil {
		return Outcome{}, err
	}
	if parent := tracing.Parent(ctx); parent != "" {
		req.Header.Set(tracing.Header, parent)
	}
	rsp, err := transport.RoundTrip(req)
	if err != nil {
		return Outcome{}, err
	}
	defer rsp.Body.Close()
	body, err := readSized(rsp.Body, rsp.ContentLength)
	if err != nil {
		return Outcome{}, err
	}
	var s summary
	if json.Unmarshal([]byte(rsp.Header.Get(outcomeHeader)), &s) != nil || s.LogSize < 0 || s.LogSize > len(body) {
		return Outcome{}, fmt.Errorf("the wrapper answered %s: %.200q", rsp.Status, body)
	}
	s.Log, s.Output = body[:s.LogSize], body[s.LogSize:]
	return s.Outcome, nil
}

func readSized(r io.Reader, size int64) ([]byte, error) {
	if size < 0 || size > MaxOutput+process.MaxLog {
		return nil, fmt.Errorf("a message must state its size, of at most %d MiB", MaxOutput>>20)
	}
	text := make([]byte, size)
	_, err := io.ReadFull(r, text)
	return text, err
}

// oomKills counts the processes that the kernel has killed in this container, under cgroup v2 or v1.
func oomKills() int {
	v2, _ := os.ReadFile("/sys/fs/cgroup/memory.events")
	v1, _ := os.ReadFile("/sys/fs/cgroup/memory/memory.oom_control")
	_, rest, _ := strings.Cut(cmp.Or(string(v2), string(v1)), "\noom_kill ")
	number, _, _ := strings.Cut(rest, "\n")
	count, _ := strconv.Atoi(number)
	return count
}
