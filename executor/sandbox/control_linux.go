package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/executor/sandbox/internal/supervisor"
)

// control is the outer end of [supervisor.ControlFD].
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
	cmd.ExtraFiles = append([]*os.File{inner}, cmd.ExtraFiles...)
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

func (c *control) launch(s supervisor.Spec) error {
	text := s.Encode()
	if len(text) > supervisor.MaxMessage {
		return fmt.Errorf("its command line, environment and mounts come to over %d KiB", supervisor.MaxMessage>>10)
	}
	_, err := c.ask(text)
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
	case string(answer[:length]) != supervisor.Success:
		return nil, errors.New(string(answer[:length]))
	default:
		return rights[:rightsLength], nil
	}
}
