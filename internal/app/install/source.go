package install

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/library"
	"github.com/fnpipe/fnpipe/project"
)

// IsFolder reports whether an argument names a folder. As with the go command, it must start with "." or be absolute.
func IsFolder(text string) bool { return strings.HasPrefix(text, ".") || filepath.IsAbs(text) }

func isURL(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// ParseSource reads a source to build: ID[@QUERY] of a catalog, PACKAGE[@QUERY], or a folder.
func ParseSource(text string) (Source, error) {
	if IsFolder(text) {
		dir, err := filepath.Abs(text)
		if err == nil && IsProject(dir) {
			p, err := project.Open(dir)
			return projectSource{p}, err
		}
		return folderSource(dir), err
	}
	if IsProject(text) {
		// A folder that came with a package must not stand in for what the user meant.
		return nil, fmt.Errorf("write ./%[1]s to install the function in that folder, or %[1]s@latest to fetch one of that name", text)
	}
	if strings.Contains(text, "://") {
		return nil, fmt.Errorf("%s is not a Go module; to install a binary from it, add --prebuilt", text)
	}
	return parseModule(text)
}

func parseModule(text string) (Source, error) {
	name, query, hasQuery := strings.Cut(text, "@")
	if hasQuery && query == "" {
		return nil, fmt.Errorf("%s has no version after the \"@\"", text)
	}
	if !strings.Contains(name, "/") {
		return &moduleSource{paths: library.CatalogModules(name), query: query, catalog: true}, library.CheckID(name)
	}
	host, _, _ := strings.Cut(name, "/")
	if err := errors.Join(module.CheckPath(host), module.CheckImportPath(name)); err != nil {
		return nil, fmt.Errorf("%q is not a Go module's path; a folder starts with \"./\", and an image needs --prebuilt", name)
	}
	return &moduleSource{paths: []string{name}, query: query}, nil
}

// ParsePrebuilt reads a source of a binary: a URL, an image, or ID[@TAG] for the image under a prefix.
func ParsePrebuilt(text, prefix string) (Source, error) {
	if isURL(text) {
		return parseURL(text)
	}
	image, tag := strings.TrimPrefix(text, library.ImageScheme), ""
	if strings.Contains(image, "://") || IsFolder(image) {
		return nil, fmt.Errorf("%s is neither an http(s) URL nor an image; a FunctionConfig can name a program on this machine", text)
	}
	if name, after, ok := strings.Cut(image, "@"); ok && !strings.Contains(after, ":") {
		image, tag = name, after
	}
	if library.CatalogProtocol(image) == function.ProtocolComposition && prefix == function.KRMCatalog {
		prefix = function.CompositionCatalog
	}
	ref, err := function.ByImage(image, tag, prefix)
	return &imageSource{ref: ref}, err
}

// Locked returns the request that reproduces a lock's entry, or false if the entry has no source to install from.
// A lock comes with a package, so its source is never taken for a folder of this machine.
func Locked(id string, entry v1alpha1.LockedFunction) (req Request, ok bool, err error) {
	req = Request{ID: id, Version: entry.Version, Digests: entry.Digests}
	switch {
	case isURL(entry.Source) || strings.HasPrefix(entry.Source, library.ImageScheme):
		req.Source, err = ParsePrebuilt(entry.Source, "")
	case entry.Source != "" && entry.Digests[executor.ModuleDigest] != "":
		req.Source, err = parseModule(entry.Source)
	default:
		return req, false, nil
	}
	return req, true, err
}

// ParseDigest reads a digest from the command line, and keys it for a source.
func ParseDigest(source Source, digest string) (map[string]string, error) {
	key := source.digestKey()
	if key == executor.ModuleDigest {
		if !strings.HasPrefix(digest, "h1:") {
			return nil, fmt.Errorf("a Go module's digest is its line of go.sum, which starts with \"h1:\", not %q", digest)
		}
		return map[string]string{key: digest}, nil
	}
	if digest = "sha256:" + strings.TrimPrefix(strings.ToLower(digest), "sha256:"); !library.IsSHA256(digest) {
		return nil, errors.New(`a digest is "sha256:" and 64 hex digits`)
	}
	return map[string]string{key: digest}, nil
}

// newest returns the highest version that a tag admits, or "".
func newest(tag function.Tag, versions []string) (best string) {
	for _, version := range versions {
		if function.Tag(version).Version() != nil && tag.Admits(version) && (best == "" || library.CompareVersions(version, best) > 0) {
			best = version
		}
	}
	return best
}
