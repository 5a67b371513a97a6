package main

import "github.com/ebitengine/purego"

const libraryName = "libkcl.dylib"

func loadLibrary(file string) (uintptr, error) { return purego.Dlopen(file, purego.RTLD_NOW) }
