package imagecache

import (
	"fmt"
	"path"
	"strings"
)

// maxLinks is the kernel's own limit.
const maxLinks = 40

// DefaultPath is the variable that a container has unless its image sets another.
const DefaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Candidates returns the absolute paths at which a container looks for a command, in order.
func Candidates(command string, env []string, workingDir string) (paths []string) {
	dirs := ""
	for _, variable := range append([]string{DefaultPath}, env...) {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok && !strings.Contains(command, "/") {
			dirs = value
		}
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		name := path.Join(dir, command)
		if !path.IsAbs(name) {
			name = path.Join("/", workingDir, name)
		}
		paths = append(paths, name)
	}
	return paths
}

// maxPath is Linux's own limit. Without one, the time to follow a path would grow with the square of its length.
const maxPath = 4096

var errLongPath = fmt.Errorf("a path is longer than the limit of %d bytes", maxPath)

// Resolve follows the symbolic links in a path as a process would whose "/" is
// root. The result is relative to root, and need not exist.
func Resolve(root interface{ Readlink(string) (string, error) }, name string) (string, error) {
	resolved, pending, links := "/", strings.Split(name, "/"), 0
	for len(pending) > 0 {
		next := path.Join(resolved, pending[0])
		pending = pending[1:]
		if len(next) > maxPath {
			return "", errLongPath
		}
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
