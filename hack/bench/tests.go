//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

const settlingTest = `---
apiVersion: fnpipe.dev/v1alpha1
kind: Test
name: shop-%[1]d
xr: ../1.yaml
composition: ../composition.yaml
functions: ../functions.yaml
xrd: ../xrd.yaml
credentials: [../credentials.yaml]
required: [../required.yaml]
patch: {metadata: {name: shop-%[1]d}}
expect:
  conditions: {Ready: "True"}
  cel: ["size(resources) > 0"]
`

// benchTests runs one test at a time, so that the times of the function calls do not overlap.
func benchTests(b *bench) error {
	const count, rounds = 200, 7
	dir, err := b.writeComposition("tests", 1)
	if err != nil {
		return err
	}
	var tests strings.Builder
	for i := range count {
		fmt.Fprintf(&tests, settlingTest, i)
	}
	if err := workload.Write(dir, map[string]string{"tests/shop_test.yaml": tests.String()}); err != nil {
		return err
	}
	m, err := measure(rounds, command{args: []string{b.fnpipe, "test", dir, "--offline"}})
	if err != nil {
		return err
	}
	b.show(fmt.Sprintf("fnpipe test, tests that settle: %d", count), m[0], "")
	ratios, inFunctions := make([]float64, rounds), regexp.MustCompile(`function calls took (\S+)`)
	for i := range ratios {
		start := time.Now()
		output, err := exec.Command(b.fnpipe, "test", dir, "--offline", "--parallel=1", "-v").CombinedOutput()
		wall, said := time.Since(start), inFunctions.FindSubmatch(output)
		if err != nil || said == nil {
			return fmt.Errorf("fnpipe test did not pass, and say what its calls took:\n%s", output)
		}
		calls, err := time.ParseDuration(string(said[1]))
		if err != nil {
			return err
		}
		ratios[i] = wall.Seconds() / calls.Seconds()
	}
	slices.Sort(ratios)
	b.hold("one at a time, to its function calls'", ratios[rounds/2], 2)
	return nil
}
