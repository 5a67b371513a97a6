package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/zip"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/library"
)

// moduleSource is a main package of a published Go module.
type moduleSource struct {
	// paths are the names under which to look for the package.
	paths []string
	query string
	// catalog is set if each path is that of a module, and not of a package within one.
	catalog bool
}

func (s *moduleSource) id() string { return packageID(s.paths[0]) }

func packageID(importPath string) string {
	prefix, _, _ := module.SplitPathVersion(importPath)
	return path.Base(prefix)
}

func (*moduleSource) digestKey() string { return executor.ModuleDigest }

func (s *moduleSource) isOrigin(source string) bool {
	name, _, _ := strings.Cut(source, "@")
	return slices.Contains(s.paths, name)
}

// eachModule tries each module that could hold the package, longest path first, until one will do.
func (s *moduleSource) eachModule(ctx context.Context, try func(module, pkg string) error) (first error) {
	for _, pkg := range s.paths {
		for name := pkg; strings.Contains(name, "/") && (name == pkg || !s.catalog); name = path.Dir(name) {
			err := try(name, pkg)
			// A module that fails its checksum exists, and no other may take its place.
			if err == nil || ctx.Err() != nil || strings.Contains(err.Error(), "SECURITY ERROR") {
				return err
			}
			first = cmp.Or(first, err)
		}
	}
	return first
}

func (s *moduleSource) resolve(ctx context.Context, j *job) error {
	query := function.Tag(cmp.Or(s.query, "latest"))
	version := "v" + strings.TrimPrefix(string(query), "v")
	if query.Version() == nil {
		if j.Offline {
			return fmt.Errorf("cannot look up %s@%s: %w", s.paths[0], query, errOffline)
		}
		err := s.eachModule(ctx, func(module, _ string) (err error) {
			version, err = lookUp(ctx, j, module, query)
			return err
		})
		if err != nil {
			return err
		}
	}
	if j.Version != "" && !function.Tag(j.Version).Admits(version) {
		return fmt.Errorf("%s is at %s, not %s", s.paths[0], version, j.Version)
	}
	if query.IsLiteral() {
		j.record.Tags = []string{string(query)}
	}
	j.record.Version, j.record.Source = version, s.paths[0]+"@"+version
	return nil
}

// lookUp finds the version for a floating version, a constraint, "latest", a branch or a commit.
func lookUp(ctx context.Context, j *job, module string, query function.Tag) (string, error) {
	if query.IsLiteral() || !query.IsConstraint() && len(query) >= 7 && !strings.Contains(string(query), ".") {
		m, err := j.queryModule(ctx, "list", "-m", "-mod=mod", "-json", module+"@"+string(query))
		return m.Version, err
	}
	m, err := j.queryModule(ctx, "list", "-m", "-mod=mod", "-json", "-versions", module+"@latest")
	if err != nil {
		return "", err
	}
	if version := newest(query, m.Versions); version != "" {
		return version, nil
	}
	return "", fmt.Errorf("%s has no release for %q; its newest is %s", module, query, m.Version)
}

func (s *moduleSource) fetch(ctx context.Context, j *job) (string, error) {
	var m goModule
	var pkg string
	j.Progress.Busy("downloading " + j.record.Source)
	err := s.eachModule(ctx, func(module, within string) (err error) {
		pkg = within
		m, err = j.queryModule(ctx, "mod", "download", "-json", module+"@"+j.record.Version)
		return err
	})
	if err != nil {
		return "", err
	}
	j.record.Source = pkg + "@" + j.record.Version
	settings, err := j.checksumSettings(ctx)
	if err != nil {
		return "", err
	}
	if err := verifyModule(j, m, settings); err != nil {
		return "", err
	}
	// "go install" refuses a module with replace directives or one that has moved, as the catalog's have.
	root := filepath.Join(j.staging, "module")
	if err := zip.Unzip(root, module.Version{Path: m.Path, Version: m.Version}, m.Zip); err != nil {
		return "", err
	}
	sums, err := detach(root, m.Path)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, filepath.FromSlash(strings.TrimPrefix(pkg, m.Path)))
	if _, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("the module %s@%s has no package %s", m.Path, m.Version, pkg)
	}
	if slices.Contains(library.CatalogModules(s.id()), m.Path) {
		j.record.Lacks = addedByDockerfile(filepath.Join(root, "Dockerfile"))
	}
	program, err := j.build(ctx, dir, "-mod=mod")
	if err != nil {
		return "", err
	}
	return program, verifyAddedSums(j, root, sums, settings)
}

// verifyModule hashes the archive anew, since Go trusts whatever is in its cache.
func verifyModule(j *job, m goModule, settings checksumSettings) error {
	sum, err := dirhash.HashZip(m.Zip, dirhash.Hash1)
	if err != nil {
		return fmt.Errorf("%s: %w", m.Zip, err)
	}
	if sum != m.Sum {
		return fmt.Errorf("%s has been altered in Go's module cache; run \"go clean -modcache\"", m.Zip)
	}
	if err := j.checkDigest(j.record.Source, sum); err != nil {
		return err
	}
	switch exemption := settings.exemption(m.Path); {
	case exemption == "":
		j.record.Verification = v1alpha1.VerifiedByChecksumDatabase
	case j.wanted() != "":
		j.record.Verification = v1alpha1.VerifiedByDigest
	case j.SkipVerify:
		j.record.Verification = v1alpha1.NotVerified
	default:
		return fmt.Errorf("nothing vouches for %s, since %s keeps Go's checksum database from checking it: give its --digest, which this download has as %s (--insecure-skip-verify installs it unchecked)",
			j.record.Source, exemption, sum)
	}
	return nil
}

// detach drops the replace directives that point out of a module's folder, which only
// its repository could satisfy. It returns the module's go.sum.
func detach(root, modulePath string) (sums string, err error) {
	goMod, goSum := filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum")
	text, err := os.ReadFile(goMod)
	if err != nil {
		text = []byte("module " + modfile.AutoQuote(modulePath) + "\n")
	}
	file, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return "", fmt.Errorf("%s: %w", modulePath, err)
	}
	for _, r := range file.Replace {
		if r.New.Version != "" {
			continue
		}
		if _, err := os.Stat(filepath.Join(root, r.New.Path, "go.mod")); err != nil || !filepath.IsLocal(r.New.Path) {
			if err := file.DropReplace(r.Old.Path, r.Old.Version); err != nil {
				return "", err
			}
		}
	}
	file.Cleanup()
	listed, _ := os.ReadFile(goSum)
	_, _ = os.Remove(goMod), os.Remove(goSum) // they are unpacked read-only
	return string(listed), errors.Join(os.WriteFile(goMod, modfile.Format(file.Syntax), 0o644), os.WriteFile(goSum, listed, 0o644))
}

// verifyAddedSums refuses a dependency that neither the module's own go.sum nor the checksum database has checked.
func verifyAddedSums(j *job, root, before string, settings checksumSettings) error {
	after, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for line := range strings.Lines(before) {
		known[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(string(after)) {
		dependency, _, _ := strings.Cut(line, " ")
		exemption := settings.exemption(dependency)
		if line = strings.TrimSpace(line); exemption == "" || line == "" || known[line] {
			continue
		}
		if !j.SkipVerify {
			return fmt.Errorf("nothing vouches for %s, which %s needs: its go.sum leaves it out, and %s keeps Go's checksum database from checking it",
				dependency, j.record.Source, exemption)
		}
		j.record.Verification = v1alpha1.NotVerified
	}
	return nil
}
