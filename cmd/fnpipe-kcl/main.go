// Command fnpipe-kcl holds KCL's engine, which is a native library. fnpipe starts it as a
// confined worker. By hand it runs a folder's tests:
//
//	fnpipe-kcl test [DIR]
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/fnpipe/fnpipe/internal/run/kclapi"
	"github.com/fnpipe/fnpipe/internal/run/workerio"
)

const usage = `fnpipe-kcl is KCL's engine, which fnpipe finds beside itself and starts as it needs.

Usage:
  fnpipe-kcl test [DIR]   run the test_ lambdas of a folder's *_test.k files
  fnpipe-kcl --version`

// The engine recurses deeply, and only the main thread has a large stack on every system.
func init() { runtime.LockOSThread() }

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "worker":
		return work(args[1])
	case len(args) == 1 && args[0] == "test":
		return test(".")
	case len(args) == 2 && args[0] == "test":
		return test(args[1])
	case len(args) == 1 && args[0] == "--version":
		fmt.Println(kclapi.Protocol)
		return nil
	case len(args) == 1 && (args[0] == "--help" || args[0] == "-h"):
		fmt.Println(usage)
		return nil
	}
	return errors.New(usage)
}

func work(cacheDir string) error {
	runtime.GOMAXPROCS(2) // with one, the runtime would hand it over at every call of the engine
	e, err := loadEngine(cacheDir)
	if err != nil {
		return err
	}
	return workerio.Serve(os.Stdin, os.Stdout, kclapi.Protocol, e.answer, func() { os.Exit(0) })
}
