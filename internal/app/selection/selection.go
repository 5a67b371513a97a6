// Package selection turns a command's arguments into the paths that it works on.
package selection

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/resource"
)

// entry is a path as the user knows it, and its absolute one with links resolved, which is empty if there is no such file.
type entry struct{ given, resolved string }

// Paths returns the paths that the arguments name, in their order and each once. DIR/... stands for each
// root package at or below DIR. Any other argument is returned as it is, even if it names nothing,
// unless it is part of a package that is returned too.
//
// Unless since is empty, only the paths are returned in which git sees a difference from that revision.
func Paths(ctx context.Context, args []string, since string) ([]string, error) {
	var entries, bases []entry
	for _, arg := range args {
		dir, isPattern := CutPattern(arg)
		resolved, _ := paths.Real(dir)
		base := entry{dir, resolved}
		bases = append(bases, base)
		if !isPattern {
			entries = append(entries, base)
			continue
		}
		roots, err := rootsBelow(ctx, base, nil)
		if err != nil {
			return nil, err
		} else if len(roots) == 0 {
			return nil, fmt.Errorf("%s matches no package: there is no %s in or below %s", arg, kpt.FileName, dir)
		}
		entries = append(entries, roots...)
	}
	if len(args) > 1 {
		entries = withoutOverlap(entries)
	}
	if since != "" {
		changed, err := changesSince(ctx, since, bases)
		if err != nil {
			return nil, fmt.Errorf("--since %s: %w", since, err)
		}
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.resolved != "" && !changed.affect(e.resolved) })
	}
	named := make([]string, len(entries))
	for i, e := range entries {
		named[i] = e.given
	}
	return named, nil
}

// CutPattern returns the DIR of DIR/..., and any other argument as it is.
func CutPattern(arg string) (dir string, isPattern bool) {
	dir, last := filepath.Split(strings.TrimRight(arg, "/"))
	if last != "..." {
		return arg, false
	}
	return filepath.Clean(dir), true
}

// IsPackage reports whether a folder has a Kptfile.
func IsPackage(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, kpt.FileName))
	return err == nil && !info.IsDir()
}

// rootsBelow does not list a package's own folder, and follows no link.
func rootsBelow(ctx context.Context, dir entry, roots []entry) ([]entry, error) {
	if IsPackage(dir.given) {
		return append(roots, dir), nil
	}
	children, err := os.ReadDir(dir.given)
	if err != nil {
		return nil, resource.AtFile(dir.given, err)
	}
	for _, child := range children {
		name := child.Name()
		if !child.IsDir() || strings.EqualFold(name, ".git") || filetx.IsStaging(name) {
			continue
		}
		found, err := rootsBelow(ctx, entry{filepath.Join(dir.given, name), filepath.Join(dir.resolved, name)}, roots)
		if err == nil {
			roots = found
		} else if !errors.Is(err, fs.ErrNotExist) { // as when a tool has just removed its scratch folder
			return nil, err
		}
	}
	return roots, context.Cause(ctx)
}

// withoutOverlap drops repeats, and what an enclosing package reads anyway.
func withoutOverlap(entries []entry) (kept []entry) {
	listed := make(map[string]bool, len(entries))
	for _, e := range entries {
		listed[e.resolved] = true
	}
	contents := map[string]map[string]bool{}
	reads := func(outer, name string) bool {
		if contents[outer] == nil {
			contents[outer] = map[string]bool{}
			files, _ := resource.ListFiles(outer) // the package's own run tells of an error
			for _, file := range files {
				contents[outer][file] = true
			}
		}
		return contents[outer][name] || contents[outer][filepath.Join(name, kpt.FileName)]
	}
	seen := map[string]bool{}
	for _, e := range entries {
		covers := func(outer string) bool { return listed[outer] && IsPackage(outer) && reads(outer, e.resolved) }
		if e.resolved == "" || !seen[e.resolved] && !slices.ContainsFunc(paths.Upwards(e.resolved)[1:], covers) {
			kept = append(kept, e)
		}
		seen[e.resolved] = true
	}
	return kept
}
