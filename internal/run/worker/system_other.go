//go:build !linux

package worker

import "syscall"

// EnforcesMemory says whether this system holds a worker to [Spec.Memory].
const EnforcesMemory = false

// maxCalls is how many calls a worker serves, since its growth cannot be seen.
const maxCalls = 200

func attributes() *syscall.SysProcAttr { return nil }

func (*worker) giveWay() {}

type memory struct{ calls int }

func limitMemory(int, int64) (*memory, error) { return &memory{}, nil }

func (m *memory) hasGrown(bool) bool {
	m.calls++
	return m.calls >= maxCalls
}

func (*memory) ranOut(string) bool { return false }

func (*memory) close() {}
