package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/confine"

	"github.com/fnpipe/fnpipe/internal/image/imagecache"
)

// job is an image, and the terms on which it runs.
type job struct {
	image     *imagecache.Image
	access    oci.Access
	limits    function.Limits
	isolation isolation
	spare     *spare
}

// command returns the image's command line. Arguments replace its Cmd, unless that is all it has.
func (j job) command(args []string) []string {
	if len(args) == 0 || len(j.image.Entrypoint) == 0 {
		args = slices.Concat(j.image.Cmd, args)
	}
	return slices.Concat(j.image.Entrypoint, args)
}

// environment may name a variable twice, and the later one counts.
func (j job) environment() []string {
	return slices.Concat([]string{imagecache.DefaultPath, "HOME=/tmp"}, j.image.Env, j.access.Environment())
}

// program finds the command's file. It returns the path by which the image knows
// it, and its path on this machine.
func (j job) program() (inside, outside string, err error) {
	name := j.command(nil)[0]
	for _, inside := range imagecache.Candidates(name, j.environment(), j.image.WorkingDir) {
		if outside, err = j.outside(inside); err != nil {
			return "", "", err
		}
		if info, err := os.Lstat(outside); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return inside, outside, nil
		}
	}
	return "", "", fmt.Errorf("the image has no executable %q, which its entrypoint names", name)
}

// resolve follows the image's own links in one of its paths.
func (j job) resolve(inside string) (string, error) {
	root, err := os.OpenRoot(j.image.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	resolved, err := imagecache.Resolve(root, inside)
	return path.Join("/", resolved), err
}

func (j job) outside(inside string) (string, error) {
	resolved, err := j.resolve(inside)
	return filepath.Join(j.image.Root, resolved), err
}

func (j job) checkStatic() error {
	inside, outside, err := j.program()
	if err == nil && !confine.IsStatic(outside) {
		err = errors.New("the image's " + inside + " is not one")
	}
	return err
}
