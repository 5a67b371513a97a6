package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// controlFD is the supervisor's end of the control socket.
	controlFD = 3
	// maxMessage bounds a spec, which is mostly the environment.
	maxMessage = 128 << 10
	success    = "ok"
)

// control is the outer end of the socket to a supervisor. The first message is a
// spec, and each later one asks for a connection to the function. Each answer is
// success or an error's text. The sandbox lives only while this end is open.
type control struct {
	mu sync.Mutex
	*net.UnixConn
}

func startWithControl(cmd *exec.Cmd) (*control, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	inner := os.NewFile(uintptr(fds[1]), "control")
	defer inner.Close()
	conn, err := connFrom(fds[0])
	if err != nil {
		return nil, err
	}
	cmd.ExtraFiles = []*os.File{inner}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &control{UnixConn: conn.(*net.UnixConn)}, nil
}

// connFrom takes ownership of a socket.
func connFrom(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return net.FileConn(file)
}

func (c *control) launch(s spec) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if len(text) > maxMessage {
		return fmt.Errorf("its command line, environment and mounts come to over %d KiB", maxMessage>>10)
	}
	_, err = c.ask(text)
	return err
}

// dial has the supervisor connect, since only it is in the function's network namespace.
func (c *control) dial(context.Context) (net.Conn, error) {
	rights, err := c.ask([]byte("dial"))
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights)
	if err != nil || len(messages) != 1 {
		return nil, errors.New("the sandbox sent no socket")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return connFrom(fds[0])
}

func (c *control) ask(request []byte) (rights []byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer, rights := make([]byte, 4<<10), make([]byte, unix.CmsgSpace(4))
	var length, rightsLength int
	if _, err = c.Write(request); err == nil {
		length, rightsLength, _, _, err = c.ReadMsgUnix(answer, rights)
	}
	switch {
	case err != nil || length == 0:
		return nil, errors.New("the sandbox ended")
	case string(answer[:length]) != success:
		return nil, errors.New(string(answer[:length]))
	default:
		return rights[:rightsLength], nil
	}
}

// receive and reply are the supervisor's side.

func receive(buffer []byte) ([]byte, bool) {
	for {
		if n, err := unix.Read(controlFD, buffer); !errors.Is(err, unix.EINTR) {
			return buffer[:max(n, 0)], n > 0
		}
	}
}

func reply(err error, fds ...int) {
	answer, rights := success, []byte(nil)
	if err != nil {
		answer = err.Error()
	} else if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	_ = unix.Sendmsg(controlFD, []byte(answer), rights, nil, unix.MSG_NOSIGNAL) // receive sees a closed socket
}
