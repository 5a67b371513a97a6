package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/run/process"
)

// tool is a program that a language needs on this machine.
type tool struct{ name, install string }

func (t tool) find() (string, error) {
	path, err := exec.LookPath(t.name)
	if err != nil {
		return "", fmt.Errorf("%s is not on the PATH: install %s", t.name, t.install)
	}
	return path, nil
}

// call is one run of a tool.
type call struct {
	tool tool
	args []string
	// dir is the project's folder unless it is set.
	dir string
	env []string
	// stdout is the log unless it is set.
	stdout io.Writer
}

// run's error has the tool's last lines only if no log has shown them.
func (s Source) run(ctx context.Context, c call) error {
	path, err := c.tool.find()
	if err != nil {
		return err
	}
	cmd := process.Command(ctx, path, c.args...)
	cmd.Dir = cmp.Or(c.dir, s.Dir)
	if s.Offline {
		c.env = slices.Concat(offline, c.env)
	}
	cmd.Env = slices.Concat(os.Environ(), s.Env, c.env, []string{"PWD=" + cmd.Dir})
	var unseen process.Log
	cmd.Stderr = s.Log
	if s.Log == io.Discard {
		cmd.Stderr = &unseen
	}
	cmd.Stdout = cmp.Or(c.stdout, cmd.Stderr)
	if err := cmd.Run(); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("%s failed: %w%s", c.tool.name, err, unseen.Ending())
	}
	return nil
}

func (s Source) output(ctx context.Context, c call) (string, error) {
	var out bytes.Buffer
	c.stdout = &out
	err := s.run(ctx, c)
	return strings.TrimSpace(out.String()), err
}

// getenv returns a variable as the tools see it.
func (s Source) getenv(name string) string {
	for _, variable := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}
