// Package gittree copies files out of a git revision, or compares the working tree with one.
// It runs no hook, copies through no filter, and leaves the repository as it is.
package gittree

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/ignore"
	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// Revision is a commit of a repository.
type Revision struct {
	// Top is the root of the working tree.
	Top    string
	commit string
}

func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "--literal-pathspecs", "--no-optional-locks"}, args...)...)
	cmd.Dir, cmd.Env = dir, ignore.GitEnvironment()
	return cmd
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := command(ctx, dir, args...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(cmp.Or(strings.TrimSpace(string(failure.Stderr)), err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Find resolves a branch, a tag or a commit in the repository around the working folder.
func Find(ctx context.Context, ref string) (Revision, error) { return FindIn(ctx, "", ref) }

// FindIn is [Find] for the repository around any folder.
func FindIn(ctx context.Context, dir, ref string) (r Revision, err error) {
	if r.Top, err = git(ctx, dir, "rev-parse", "--show-toplevel"); err != nil {
		return r, err
	}
	if r.commit, err = git(ctx, dir, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}"); err != nil {
		return r, errors.New("the repository has no such revision; a shallow clone has to fetch it first")
	}
	return r, nil
}

// Changed lists, relative to the top, the files and submodules in which the working tree differs
// from the revision. A file that git neither tracks nor ignores counts, and so do both names of a moved one.
func (r Revision) Changed(ctx context.Context) ([]string, error) {
	tracked, err := git(ctx, r.Top, "diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", r.commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := git(ctx, r.Top, "ls-files", "-z", "--others", "--exclude-standard")
	return strings.FieldsFunc(tracked+untracked, func(c rune) bool { return c == 0 }), err
}

// Relative returns a path of the working tree as the repository knows it.
func (r Revision) Relative(path string) (string, error) {
	absolute, err := paths.Real(path)
	if err != nil {
		return "", err
	}
	relative, inside := paths.Below(r.Top, absolute)
	if !inside {
		return "", fmt.Errorf("%s is outside the repository at %s", path, r.Top)
	}
	return relative, nil
}

type entry struct{ mode, id, name string }

func (e entry) isLink() bool { return e.mode == "120000" }

func (r Revision) list(ctx context.Context, paths ...string) (entries []entry, _ error) {
	out, err := git(ctx, r.Top, append([]string{"ls-tree", "-r", "-z", r.commit, "--"}, paths...)...)
	for line := range strings.SplitSeq(out, "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(head); len(fields) == 3 && fields[1] == "blob" {
			entries = append(entries, entry{fields[0], fields[2], filepath.FromSlash(name)})
		}
	}
	return entries, err
}

// Copy puts at least the files under paths in dir, each at its place. The paths and
// within are relative to the top, and a symbolic link that leads out of within is refused.
func (r Revision) Copy(ctx context.Context, dir, within string, paths []string) error {
	entries, err := r.list(ctx, paths...)
	links := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.isLink() })
	if err == nil && len(links) > 0 {
		entries, err = r.list(ctx, within)
	}
	if err := cmp.Or(err, os.MkdirAll(filepath.Join(dir, within), 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Join(dir, within))
	if err != nil {
		return err
	}
	defer root.Close()
	if err := r.write(ctx, root, within, entries); err != nil {
		return err
	}
	for _, e := range entries {
		name, _ := filepath.Rel(within, e.name) // Both are relative.
		if _, err := root.Stat(name); e.isLink() && err != nil && !errors.Is(err, fs.ErrNotExist) {
			if slices.Contains(links, e) {
				return fmt.Errorf("the symbolic link %s leads outside %s", e.name, filepath.Join(r.Top, within))
			} else if err := root.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Revision) write(ctx context.Context, root *os.Root, within string, entries []entry) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var ids bytes.Buffer
	for _, e := range entries {
		ids.WriteString(e.id + "\n")
	}
	cmd := command(ctx, r.Top, "cat-file", "--batch=%(objectsize)")
	cmd.Stdin = &ids
	out, err := cmd.StdoutPipe()
	if err := cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	blobs := bufio.NewReader(out)
	for _, e := range entries {
		name, _ := filepath.Rel(within, e.name)
		if err := writeBlob(root, name, e, blobs); err != nil {
			cancel()
			_ = cmd.Wait()
			return fmt.Errorf("%s: %w", e.name, err)
		}
	}
	return cmd.Wait()
}

func writeBlob(root *os.Root, name string, e entry, blobs *bufio.Reader) error {
	var size int64
	if _, err := fmt.Fscanln(blobs, &size); err != nil {
		return fmt.Errorf("git does not have its contents: %w", err)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	var err error
	if e.isLink() {
		var target []byte
		if target, err = io.ReadAll(io.LimitReader(blobs, size)); err == nil {
			err = root.Symlink(string(target), name)
		}
	} else {
		err = writeFile(root, name, e.mode == "100755", io.LimitReader(blobs, size))
	}
	if err == nil {
		_, err = blobs.Discard(1) // A newline ends each.
	}
	return err
}

func writeFile(root *os.Root, name string, executable bool, contents io.Reader) error {
	mode := fs.FileMode(0o600)
	if executable {
		mode = 0o700
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close())
}
