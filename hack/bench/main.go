//go:build unix

// Command bench times whole runs of fnpipe against a yardstick in the same run,
// and prints each ratio beside its target. "make bench" builds and runs it.
//
//	bench BIN_DIR [SUITE...]
//
// BIN_DIR holds fnpipe, fnpipe-kcl and yamlbaseline. The variables KPT, KUSTOMIZE, KUBECONFORM and
// CROSSPLANE name peers to time as well.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// suites run in this order.
var suites = []struct {
	name string
	run  func(*bench) error
}{
	{"render", benchRender},
	{"scale", benchScale},
	{"validate", benchValidate},
	{"packages", benchPackages},
	{"compose", benchCompose},
	{"tests", benchTests},
	{"kcl", benchKCL},
	{"sandbox", benchSandbox},
	{"build", benchBuild},
	{"loop", benchLoop},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: bench BIN_DIR [SUITE...]")
	}
	var err error
	if os.Args[1] == stopwatchArgument {
		err = stopwatch(os.Args[2:])
	} else {
		err = run(os.Args[1], os.Args[2:])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(binDir string, only []string) error {
	scratch, err := os.MkdirTemp("", "fnpipe-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	// Linux may hold a program that has just been linked in huge pages, which a run then counts whole
	// as its memory. A copy is held as one is that was unpacked, or read from the disk.
	for _, name := range []string{"fnpipe", "fnpipe-kcl", "yamlbaseline"} {
		if output, err := exec.Command("cp", filepath.Join(binDir, name), scratch).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	b := &bench{fnpipe: filepath.Join(scratch, "fnpipe"), baseline: filepath.Join(scratch, "yamlbaseline"), scratch: scratch}
	fmt.Printf("%s/%s, %d cores, %s; medians of whole runs\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	ran := 0
	for _, suite := range suites {
		if len(only) > 0 && !slices.Contains(only, suite.name) {
			continue
		}
		ran++
		fmt.Printf("\n%s\n", suite.name)
		if err := suite.run(b); err != nil {
			return fmt.Errorf("%s: %w", suite.name, err)
		}
	}
	switch {
	case ran < len(only):
		return fmt.Errorf("not all of %q are suites", only)
	case b.missed > 0:
		return fmt.Errorf("%d targets were missed", b.missed)
	}
	return nil
}
