package sandbox

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/fnpipe/fnpipe/executor/sandbox/internal/supervisor"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// self is this program, even if its file has been replaced.
const self = "/proc/self/exe"

// keeper is a supervisor's process. It can be started before there is a function for it, and serves only one.
type keeper struct {
	cmd  *exec.Cmd
	kill context.CancelFunc
	// begin starts the process, unless that has been done.
	begin func() (*control, error)

	// The streams wait for connected to be closed.
	connected chan struct{}
	streams   process.Streams
}

func (j job) newKeeper() *keeper {
	life, kill := context.WithCancel(context.Background())
	k := &keeper{cmd: process.Command(life, self), kill: kill, connected: make(chan struct{})}
	k.cmd.Args, k.cmd.Dir = []string{supervisor.Name}, "/"
	k.cmd.Env = []string{"GOGC=off", "GOMAXPROCS=1"} // it allocates little, and starts sooner so
	k.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if j.isolation.noNamespaces == nil {
		k.cmd.SysProcAttr = j.isolation.namespaces(j.access)
	}
	k.cmd.Stdin, k.cmd.Stdout, k.cmd.Stderr = lateReader{k}, lateWriter{k, &k.streams.Stdout}, lateWriter{k, &k.streams.Stderr}
	k.begin = sync.OnceValues(func() (*control, error) { return startWithControl(k.cmd) })
	return k
}

func (k *keeper) connect(streams process.Streams) {
	k.streams = streams
	close(k.connected)
}

// discard ends a keeper that has not been connected.
func (k *keeper) discard() {
	k.kill()
	k.connect(process.Streams{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard})
	if control, err := k.begin(); err == nil {
		_ = k.cmd.Wait()
		_ = control.Close()
	}
}

type lateReader struct{ *keeper }

func (r lateReader) Read(p []byte) (int, error) {
	<-r.connected
	return r.streams.Stdin.Read(p)
}

type lateWriter struct {
	*keeper
	to *io.Writer
}

func (w lateWriter) Write(p []byte) (int, error) {
	<-w.connected
	return (*w.to).Write(p)
}

// spare holds the keeper for an executor's next step, since starting one takes most of a sandbox's time.
type spare struct {
	mu   sync.Mutex
	next *keeper
}

// take returns a keeper, and starts the next. Any job of one executor needs the same namespaces.
func (s *spare) take(j job) *keeper {
	if j.isolation.noNamespaces != nil {
		return j.newKeeper() // which must start with the step's own rules for Landlock
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	taken, next := s.next, j.newKeeper()
	if taken == nil {
		taken = j.newKeeper()
	}
	s.next = next
	go func() {
		_, _ = taken.begin() // whoever uses a keeper is told of its failure
		_, _ = next.begin()
	}()
	return taken
}

func (s *spare) discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		s.next.discard()
		s.next = nil
	}
}
