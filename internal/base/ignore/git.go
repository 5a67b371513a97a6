package ignore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// ErrNoRepository says that git has no say over a folder.
var ErrNoRepository = errors.New("no repository covers the folder")

// ByGit asks git which paths below a folder it ignores, by all its rules and its index.
// What is inside an ignored folder, or inside another repository, is not listed.
//
// A folder that is itself ignored, as below a home folder whose repository
// ignores "*", gives [ErrNoRepository].
func ByGit(ctx context.Context, dir string) (map[string]bool, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	top := dir
	for !IsRepository(top) {
		if top == filepath.Dir(top) {
			return nil, ErrNoRepository
		}
		top = filepath.Dir(top)
	}
	if top != dir {
		// It succeeds only if the folder is ignored, and nothing in it is tracked.
		if _, err := git(ctx, dir, "check-ignore", "--quiet", "."); err == nil {
			return nil, ErrNoRepository
		}
	}
	listing, err := git(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return nil, err
	}
	ignored := map[string]bool{}
	for name := range strings.SplitSeq(listing, "\x00") {
		ignored[strings.TrimSuffix(name, "/")] = true
	}
	if ignored["."] {
		return nil, ErrNoRepository
	}
	return ignored, nil
}

// IsRepository reports whether a folder is the top of a work tree or a submodule.
func IsRepository(dir string) bool { return paths.Lexists(filepath.Join(dir, ".git")) }

// GitEnvironment is for a git that is to find its repository by its folder. It lacks
// the variables that, within a hook, name the hook's repository by relative paths.
func GitEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	// core.fsmonitor may name a program.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(GitEnvironment(), "LC_ALL=C")
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("it is in a git repository, and git is not on PATH")
	case strings.Contains(stderr.String(), "not a git repository"):
		return "", ErrNoRepository
	default:
		return "", fmt.Errorf("git: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
}
