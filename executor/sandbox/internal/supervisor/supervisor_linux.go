package supervisor

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"github.com/fnpipe/fnpipe/internal/run/restrict"
)

// Name, as a process's only argument, makes it a supervisor.
const Name = "fnpipe-sandbox"

// The files that a supervisor is started with, after the standard three.
const (
	// ControlFD is a socket of packets. The first is a [Spec], and each later one asks for a connection to
	// the function. Each answer is [Success] or an error's text. The sandbox lives only while the other end is open.
	ControlFD = 3 + iota
	// LandlockFD is the function's ruleset, where there are no namespaces.
	LandlockFD
)

const (
	// MaxMessage bounds a spec, which is mostly the environment.
	MaxMessage = 128 << 10
	// Success is the answer to a message that has been carried out.
	Success = "ok"
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == Name {
		syscall.Exit(supervise())
	}
}

func supervise() int {
	message, _ := receive(make([]byte, MaxMessage))
	s, err := decode(message)
	var pid int
	if err == nil {
		pid, err = s.launch()
	}
	reply(err)
	if err != nil {
		return 1
	}
	go s.serveControl()
	return reap(pid)
}

func (s Spec) launch() (pid int, err error) {
	if err := closeOnExec(); err != nil {
		return 0, err
	}
	if s.Root != "" {
		if err := s.enter(); err != nil {
			return 0, err
		}
	}
	// The function must not reach this less confined process through /proc.
	if err := restrict.Prctl(syscall.PR_SET_DUMPABLE, 0); err != nil {
		return 0, err
	}
	if s.User != 0 {
		givePipesTo(int(s.User))
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // which ends with this goroutine. It is not the main one, which init holds.
		var err error
		pid, err = s.startFunction()
		started <- err
	}()
	if err = <-started; err == nil && s.Rlimit > 0 {
		err = restrict.Data(pid, s.Rlimit)
	}
	return pid, err
}

// startFunction restricts its thread, and forks from it.
func (s Spec) startFunction() (int, error) {
	rules := restrict.Rules{Seccomp: []byte(s.Seccomp), DropCapabilities: true}
	if s.Root == "" {
		rules.Landlock = LandlockFD
	}
	if err := rules.Apply(); err != nil {
		return 0, err
	}
	attr := &syscall.ProcAttr{Dir: s.Dir, Env: s.Env, Files: []uintptr{0, 1, 2}}
	if s.User != 0 {
		attr.Sys = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(s.User), Gid: uint32(s.User)}}
	}
	pid, err := syscall.ForkExec(s.Path, s.Args, attr)
	if errors.Is(err, syscall.ENOENT) {
		return 0, fmt.Errorf("the image lacks the interpreter or loader of %s", s.Args[0])
	} else if err != nil {
		return 0, fmt.Errorf("%s: %w", s.Path, err)
	}
	return pid, nil
}

// closeOnExec withholds the control socket, and whatever was left open for fnpipe by its own parent.
func closeOnExec() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd >= ControlFD {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// givePipesTo lets the function open /dev/stdin and the like.
func givePipesTo(user int) {
	for _, stream := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			_ = stream.Chown(user, user)
		}
	}
}

// serveControl ends the sandbox when the control socket closes, as it does
// however fnpipe dies. A parent-death signal would be the function's to turn off.
func (s Spec) serveControl() {
	for request := make([]byte, 16); ; {
		if _, open := receive(request); !open {
			break
		}
		fd, err := s.connectToFunction()
		reply(err, fd)
		_ = syscall.Close(fd)
	}
	if s.Root == "" {
		_ = os.RemoveAll(s.Scratch)
		_ = syscall.Kill(0, syscall.SIGKILL) // the process group, which nothing may leave
	}
	syscall.Exit(1) // a PID namespace ends with its first process
}

func (s Spec) connectToFunction() (int, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err == nil {
		err = syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(s.Port)})
	}
	if err != nil {
		err = fmt.Errorf("port %d in the sandbox: %w", s.Port, err)
	}
	return fd, err
}

// reap collects orphans until the function ends, and returns its exit code.
func reap(function int) int {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return 1
		case pid != function:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

func receive(buffer []byte) ([]byte, bool) {
	for {
		if n, err := syscall.Read(ControlFD, buffer); !errors.Is(err, syscall.EINTR) {
			return buffer[:max(n, 0)], n > 0
		}
	}
}

func reply(err error, fds ...int) {
	answer, rights := Success, []byte(nil)
	if err != nil {
		answer = err.Error()
	} else if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	_ = syscall.Sendmsg(ControlFD, []byte(answer), rights, nil, syscall.MSG_NOSIGNAL) // receive sees a closed socket
}
