package formats

import (
	"testing"

	"github.com/fnpipe/fnpipe/project"
)

func TestProject(t *testing.T) {
	p, err := project.Open(samples)
	must(t, err)
	checkWhole(t, parse(t, "func.yaml"), p.File)
}
