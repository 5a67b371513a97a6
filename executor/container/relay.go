package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// relayPath is where this program is mounted in a composition function's container.
const relayPath = "/.fnpipe-relay"

var initialized bool

// Init must be called at the start of main. A composition function's container
// has no network, so this same program runs in it, and carries the calls over
// standard input and output. In that process Init does so and never returns.
func Init() {
	if len(os.Args) > 2 && os.Args[0] == relayPath {
		os.Exit(relay(os.Args[1], os.Args[2:]))
	}
	initialized = true
}

// relayProgram returns this program's file, if it can run in any container.
var relayProgram = sync.OnceValues(func() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("this is not a Linux program")
	}
	if !initialized {
		return "", errors.New("this program did not call container.Init")
	}
	self, err := os.Executable()
	if err == nil && !confine.IsStatic(self) {
		err = errors.New("this program was built with cgo")
	}
	return self, err
})

// relay runs the function and returns its exit code. It gives up once standard
// input closes, and so the container ends however fnpipe dies.
func relay(address string, command []string) int {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // the image's own PATH
	}
	if err := cmd.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 127
	}
	go func() {
		_, _ = io.Copy(&patientConn{address: address}, os.Stdin)
		time.Sleep(100 * time.Millisecond) // a function that is crashing may finish, and give its own code
		_ = cmd.Process.Kill()
	}()
	_ = cmd.Wait()
	return process.ExitCode(cmd.ProcessState)
}

// patientConn holds what is written to it until the function listens, without
// blocking, so that the end of standard input is always seen.
type patientConn struct {
	address string
	connect sync.Once

	mu      sync.Mutex
	conn    net.Conn
	pending []byte
}

func (c *patientConn) Write(p []byte) (int, error) {
	c.connect.Do(func() { go c.run() })
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		return c.conn.Write(p)
	}
	c.pending = append(c.pending, p...)
	return len(p), nil
}

func (c *patientConn) run() {
	var conn net.Conn
	_ = poll.Until(context.Background(), 20*time.Millisecond, func() (bool, error) { // the function's exit ends this process
		conn, _ = net.Dial("tcp", c.address)
		return conn != nil, nil
	})
	c.mu.Lock()
	c.conn = conn
	_, _ = conn.Write(c.pending) // a failure shows in the next write
	c.mu.Unlock()
	_, _ = io.Copy(os.Stdout, conn)
}
