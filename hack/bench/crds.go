//go:build unix

package main

import (
	"fmt"
	"path/filepath"

	"github.com/fnpipe/fnpipe/hack/bench/workload"
)

// benchUnusedCRDs holds what a provider's CRDs add to one XR to the time that grep takes to count their lines of dashes.
func (b *bench) benchUnusedCRDs(dir string) error {
	const count = 1000
	crds, err := b.write("crds", workload.CRDs(count))
	if err != nil {
		return err
	}
	plain, given := composeCommand(dir, 1, "functions.yaml", b.fnpipe, "compose"), composeCommand(dir, 1, "functions.yaml", b.fnpipe, "compose")
	given.args = append(given.args, "--crds", crds)
	files, err := filepath.Glob(filepath.Join(crds, "*.yaml"))
	if err != nil {
		return err
	}
	m, err := measure(11, plain, given, command{args: append([]string{"grep", "-c", "-e", "^---"}, files...)})
	if err != nil {
		return err
	}
	b.show(fmt.Sprintf("%d CRDs: grep", count), m[2], "")
	b.show(fmt.Sprintf("fnpipe compose, XRs: 1, unused CRDs: %d", count), m[1], "")
	b.hold("added time, to grep's", (m[1].wall-m[0].wall).Seconds()/m[2].wall.Seconds(), 1)
	return nil
}
