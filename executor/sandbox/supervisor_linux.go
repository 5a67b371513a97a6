package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
)

// supervisorName, as a process's only argument, makes it a supervisor: the first
// process of a sandbox, which sets it up, starts the function and exits as it does.
const supervisorName = "fnpipe-sandbox"

func superviseIfAsked() {
	if len(os.Args) != 1 || os.Args[0] != supervisorName {
		return
	}
	var s spec
	message, _ := receive(make([]byte, maxMessage))
	err := json.Unmarshal(message, &s)
	var pid int
	if err == nil {
		pid, err = s.launch()
	}
	reply(err)
	if err != nil {
		os.Exit(1)
	}
	go s.serveControl()
	os.Exit(reap(pid))
}

func (s spec) launch() (pid int, err error) {
	if err := closeOnExec(); err != nil {
		return 0, err
	}
	if s.Root != "" {
		if err := s.enter(); err != nil {
			return 0, err
		}
	}
	// The function must not reach this less confined process through /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, err
	}
	cmd := &exec.Cmd{Path: s.Path, Args: s.Args, Env: s.Env, Dir: s.Dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if s.AsNobody {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: oci.Nobody, Gid: oci.Nobody}}
		givePipesToNobody()
	}
	if _, err := confine.Start(cmd, s.Policy); errors.Is(err, unix.ENOENT) {
		return 0, fmt.Errorf("the image lacks the interpreter or loader of %s", s.Args[0])
	} else if err != nil {
		return 0, err
	}
	return cmd.Process.Pid, (&confine.Limiter{Rlimit: s.Rlimit}).Add(cmd.Process.Pid)
}

// closeOnExec withholds the control socket, and whatever was left open for fnpipe by its own parent.
func closeOnExec() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= controlFD {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// givePipesToNobody lets the function open /dev/stdin and the like.
func givePipesToNobody() {
	for _, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			_ = stream.Chown(oci.Nobody, oci.Nobody)
		}
	}
}

// serveControl ends the sandbox when the control socket closes, as it does
// however fnpipe dies. A parent-death signal would be the function's to turn off.
func (s spec) serveControl() {
	for request := make([]byte, 16); ; {
		if _, open := receive(request); !open {
			break
		}
		fd, err := connectToFunction()
		reply(err, fd)
		_ = unix.Close(fd)
	}
	if s.Root == "" {
		_ = os.RemoveAll(s.Policy.Write[0])
		_ = unix.Kill(0, unix.SIGKILL) // the process group, which nothing may leave
	}
	os.Exit(1) // a PID namespace ends with its first process
}

func connectToFunction() (int, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: fnserver.DefaultPort})
	}
	if err != nil {
		err = fmt.Errorf("port %d in the sandbox: %w", fnserver.DefaultPort, err)
	}
	return fd, err
}

// reap collects orphans until the function ends, and returns its exit code.
func reap(function int) int {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 1
		case pid != function:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
