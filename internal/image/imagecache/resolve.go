package imagecache

import (
	"fmt"
	"path"
	"strings"
)

// maxLinks is the kernel's own limit.
const maxLinks = 40

// Resolve follows the symbolic links in a path as a process would whose "/" is
// root. The result is relative to root, and need not exist.
func Resolve(root interface{ Readlink(string) (string, error) }, name string) (string, error) {
	resolved, pending, links := "/", strings.Split(name, "/"), 0
	for len(pending) > 0 {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		target, err := root.Readlink("." + next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", fmt.Errorf("%s leads through too many symbolic links", name)
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return path.Clean("." + resolved), nil
}
