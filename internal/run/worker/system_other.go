//go:build !linux

package worker

import "syscall"

// EnforcesMemory says whether this system holds a worker to [Spec.Memory].
const EnforcesMemory = false

func attributes() *syscall.SysProcAttr { return nil }

func (*worker) giveWay() {}

type memory struct{}

func limitMemory(int, int64) (*memory, error) { return &memory{}, nil }

func (*memory) hasGrown(bool) bool { return false }

func (*memory) ranOut(string) bool { return false }

func (*memory) close() {}
