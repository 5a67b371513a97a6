package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/ignore"
)

// Selection is what of a project may leave this machine, in an image or an upload.
// Its paths have slashes, and are sorted.
type Selection struct {
	Files []string
	// GitIgnored and Credentials are left out although .funcignore does not list them.
	// A folder that is left out as a whole ends in a slash.
	GitIgnored, Credentials []string
}

// BuildFiles is [Project.Files] without what git ignores and without well-known
// credential files. A pattern with "!" in .funcignore brings back either.
func (p *Project) BuildFiles(ctx context.Context) (Selection, error) {
	rules, err := readRules(filepath.Join(p.Dir, ignoreFile))
	if err != nil {
		return Selection{}, err
	}
	s := &selector{project: p, funcignore: rules}
	none := gitRules{ignores: func(string, bool) bool { return false }}
	if err := s.walk(ctx, ".", none, nil); err != nil {
		return Selection{}, fmt.Errorf("%s: %w", p.Dir, err)
	}
	slices.Sort(s.Files)
	return s.Selection, nil
}

// Note says in one line what was left out, or is empty.
func (s Selection) Note() string {
	const shown = 12
	var reasons []string
	for i, names := range [][]string{s.GitIgnored, s.Credentials} {
		var quoted []string
		for _, name := range names[:min(len(names), shown)] {
			quoted = append(quoted, strconv.Quote(name))
		}
		if len(names) > shown {
			quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-shown))
		}
		if len(names) > 0 {
			reasons = append(reasons, []string{"as git ignores them: ", "as credentials: "}[i]+strings.Join(quoted, ", "))
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return "left out, " + strings.Join(reasons, "; ") + `; a line "!PATH" in .funcignore brings one back`
}

type selector struct {
	Selection
	project    *Project
	funcignore ignore.Rules
}

// gitRules say which paths of the project git ignores.
type gitRules struct {
	ignores func(name string, isDir bool) bool
	// fromGit is set if git itself was asked, whose answer covers the folders below.
	fromGit bool
}

// walk selects from a folder. If that is left out itself, leftOut is the list that says why.
func (s *selector) walk(ctx context.Context, dir string, git gitRules, leftOut *[]string) error {
	entries, err := os.ReadDir(filepath.Join(s.project.Dir, dir))
	if leftOut != nil && errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	if leftOut == nil && !s.project.Uploaded {
		if git, err = s.rulesIn(ctx, dir, git); err != nil {
			return fmt.Errorf("cannot tell what git ignores, which must stay out of the build: %w", err)
		}
	}
	for _, entry := range entries {
		name, isDir := path.Join(dir, entry.Name()), entry.IsDir()
		listed, wanted := s.funcignore.Decide(name, isDir)
		if listed || isNeverBuilt(s.project.Dir, name, entry) {
			continue
		}
		reason := leftOut
		switch {
		case wanted || name == funcyaml.FileName || name == ignoreFile:
			reason = nil
		case reason != nil:
		case git.ignores(name, isDir):
			reason = &s.GitIgnored
		case holdsCredentials(s.project.Dir, name, entry):
			reason = &s.Credentials
		}
		switch {
		case isDir && reason != nil:
			err = s.leaveFolder(ctx, name, git, reason)
		case isDir:
			err = s.walk(ctx, name, git, nil)
		case reason != nil:
			*reason = append(*reason, name)
		default:
			s.Files = append(s.Files, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaveFolder names a folder as a whole, unless .funcignore brings back something in it.
func (s *selector) leaveFolder(ctx context.Context, dir string, git gitRules, leftOut *[]string) error {
	files, named := len(s.Files), len(*leftOut)
	if s.funcignore.HasExceptions() {
		if err := s.walk(ctx, dir, git, leftOut); err != nil || len(s.Files) > files {
			return err
		}
	}
	*leftOut = append((*leftOut)[:named], dir+"/")
	return nil
}

// rulesIn returns the rules that hold within a folder, given those that hold around it.
func (s *selector) rulesIn(ctx context.Context, dir string, outer gitRules) (gitRules, error) {
	location := filepath.Join(s.project.Dir, dir)
	within := func(name string) string { return strings.TrimPrefix(name, dir+"/") }
	if dir == "." || ignore.IsRepository(location) {
		ignored, err := ignore.ByGit(ctx, location)
		if !errors.Is(err, ignore.ErrNoRepository) {
			return gitRules{fromGit: true, ignores: func(name string, _ bool) bool { return ignored[within(name)] }}, err
		}
	}
	if outer.fromGit {
		return outer, nil
	}
	// With no repository, as before "git init" or in an unpacked archive, a .gitignore still says what is private.
	rules, err := readRules(filepath.Join(location, gitIgnoreFile))
	return gitRules{ignores: func(name string, isDir bool) bool {
		ignored, excepted := rules.Decide(within(name), isDir)
		return ignored || !excepted && outer.ignores(name, isDir)
	}}, err
}
