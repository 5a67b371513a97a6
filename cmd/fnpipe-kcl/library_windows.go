package main

import "syscall"

const libraryName = "kcl.dll"

func loadLibrary(file string) (uintptr, error) {
	handle, err := syscall.LoadLibrary(file)
	return uintptr(handle), err
}
