package worker

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/fnpipe/fnpipe/internal/run/confine"
)

// EnforcesMemory says whether this system holds a worker to [Spec.Memory].
const EnforcesMemory = true

const (
	// maxGrowth is how much more a worker may hold after a call than at its start.
	maxGrowth = 24 << 20
	// maxStack is the usual limit. Without one, endless recursion would take all memory.
	maxStack = 8 << 20
)

// attributes leave the worker in our process group, since its seccomp rules forbid another.
func attributes() *unix.SysProcAttr { return &unix.SysProcAttr{Pdeathsig: unix.SIGKILL} }

// giveWay lowers the priority of each thread, as far as it can. New threads inherit it.
func (w *worker) giveWay() {
	const nice = 10
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", w.pid))
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			_ = unix.Setpriority(unix.PRIO_PROCESS, id, nice)
		}
	}
}

// memory limits and watches a worker's memory. It is nil until the worker has started.
type memory struct {
	limiter confine.Limiter
	statm   *os.File
	atStart int64
}

// limitMemory uses an rlimit, since joining a cgroup takes longer than most calls.
func limitMemory(pid int, bytes int64) (*memory, error) {
	statm, err := os.Open(fmt.Sprintf("/proc/%d/statm", pid))
	if errors.Is(err, fs.ErrPermission) {
		// This process is itself a confined function, and sees no /proc. Its worker is limited, but cannot be watched.
		const mappedAtStart = 256 << 20
		m := &memory{limiter: confine.Limiter{Rlimit: mappedAtStart + bytes}}
		return m, errors.Join(m.limiter.Add(pid), limitStack(pid))
	} else if err != nil {
		return nil, err
	}
	m := &memory{statm: statm}
	private, mapped, err := m.read()
	m.atStart, m.limiter.Rlimit = private, mapped+bytes
	// Where the machine runs out, let the kernel pick a worker. This is only a wish.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
	return m, errors.Join(err, m.limiter.Add(pid), limitStack(pid))
}

func limitStack(pid int) error {
	var stack unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_STACK, nil, &stack); err != nil || stack.Cur <= maxStack {
		return err
	}
	return unix.Prlimit(pid, unix.RLIMIT_STACK, &unix.Rlimit{Cur: maxStack, Max: maxStack}, nil)
}

// read returns the bytes that the worker alone holds, and those that its rlimit counts.
func (m *memory) read() (private, mapped int64, err error) {
	var text [128]byte
	n, err := m.statm.ReadAt(text[:], 0)
	if !errors.Is(err, io.EOF) {
		return 0, 0, err
	}
	var unused, resident, shared, data int64
	_, err = fmt.Sscan(string(text[:n]), &unused, &resident, &shared, &unused, &unused, &data)
	page := int64(os.Getpagesize())
	return (resident - shared) * page, data * page, err
}

// hasGrown also finds a worker past its limit. Linux lets one mapping over
// reserved addresses, such as Go makes, exceed that, and refuses only the next.
func (m *memory) hasGrown(collectsGarbage bool) bool {
	if m.statm == nil {
		return false
	}
	private, mapped, err := m.read()
	return err != nil || !collectsGarbage && private-m.atStart > maxGrowth || mapped > m.limiter.Rlimit
}

func (m *memory) ranOut(log string) bool { return m != nil && m.limiter.OutOfMemory(log) }

func (m *memory) close() {
	if m != nil {
		_ = m.statm.Close()
	}
}
