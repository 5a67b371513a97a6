package confine

import (
	"debug/elf"
	"slices"
)

// IsStatic reports whether a file is a Linux program that needs no other file to start.
func IsStatic(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
