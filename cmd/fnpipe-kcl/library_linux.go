package main

import (
	"fmt"
	"os"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
	"kcl-lang.io/lib/go/lib"
)

// openLibrary loads the engine from memory, so it needs no folder to write to.
func openLibrary(string) (library uintptr, emptyDir string, err error) {
	fd, err := unix.MemfdCreate("libkcl.so", unix.MFD_CLOEXEC)
	if err != nil {
		return 0, "", os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), "libkcl.so")
	defer file.Close()
	if _, err := file.Write(lib.CliLib); err != nil {
		return 0, "", err
	}
	library, err = purego.Dlopen(fmt.Sprint("/proc/self/fd/", fd), purego.RTLD_NOW)
	return library, "/proc/self/fdinfo", err // whose names are all numbers
}
