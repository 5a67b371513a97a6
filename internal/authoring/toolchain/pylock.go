package toolchain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// pythonLock is a uv.lock, poetry.lock or pdm.lock, which agree in most of what a build reads.
type pythonLock struct {
	file string
	// packages has the releases that the project may need, by name.
	packages map[string][]lockedPackage
}

type lockedPackage struct {
	Name, Version string
	Source        struct {
		Registry, Git, URL, Subdirectory   string
		Editable, Directory, Virtual, Path string
		// Type is Poetry's.
		Type string
	}
	// Git, Path and URL are PDM's.
	Git, Path, URL string
	// Dependencies is a list of tables in uv's file.
	Dependencies any
	Extras       map[string][]struct{ Name string } `toml:"optional-dependencies"`
	// Where a package is locked at several releases, one of these says when each applies.
	Forks           []string `toml:"resolution-markers"`
	Marker, Markers any
	Sdist           lockedFile
	Wheels, Files   []lockedFile
}

type lockedFile struct{ Hash string }

func (l pythonLock) has(name string) bool { return len(l.packages[name]) > 0 }

// readLock turns the project's lock into constraints. That of a uv workspace lies above its members.
func (n *pythonNeeds) readLock() error {
	var candidates []string
	for _, name := range []string{"uv.lock", "poetry.lock", "pdm.lock"} {
		candidates = append(candidates, filepath.Join(n.source.Dir, name))
	}
	for _, above := range paths.Upwards(n.source.Dir)[1:] {
		candidates = append(candidates, filepath.Join(above, "uv.lock"))
	}
	for _, file := range candidates {
		var content struct {
			Version int
			Package []lockedPackage
		}
		found, err := readTOML(file, &content)
		isOwn := n.source.holds(file)
		if !found || err != nil && !isOwn {
			continue
		} else if err != nil {
			return err
		}
		lock := pythonLock{file, map[string][]lockedPackage{}}
		for _, p := range content.Package {
			lock.packages[packageName(p.Name)] = append(lock.packages[packageName(p.Name)], p)
		}
		root := slices.IndexFunc(content.Package, func(p lockedPackage) bool { return p.pathFrom(file) == n.source.Dir })
		switch {
		case root < 0 && !isOwn:
			continue
		case content.Version > 1:
			return fmt.Errorf("%s has version %d of its format, and this release reads only version 1", file, content.Version)
		case root >= 0:
			lock.keepNeededBy(content.Package[root])
		}
		n.lock, n.inputs[file] = lock, false
		return n.pin(content.Package)
	}
	return nil
}

// keepNeededBy drops what only tests, or a workspace's other members, need.
func (l *pythonLock) keepNeededBy(root lockedPackage) {
	needed := map[string][]lockedPackage{packageName(root.Name): {root}}
	root.Extras = nil
	for queue := []lockedPackage{root}; len(queue) > 0; queue = queue[1:] {
		for _, name := range queue[0].needs() {
			if _, seen := needed[name]; !seen {
				needed[name], queue = l.packages[name], append(queue, l.packages[name]...)
			}
		}
	}
	l.packages = needed
}

func (p lockedPackage) needs() (names []string) {
	list, _ := p.Dependencies.([]any)
	for _, item := range list {
		table, _ := item.(map[string]any)
		names = append(names, packageName(fmt.Sprint(table["name"])))
	}
	for _, extra := range p.Extras {
		for _, dependency := range extra {
			names = append(names, packageName(dependency.Name))
		}
	}
	return names
}

// pathFrom returns where on this machine a package of a uv.lock is, or "".
func (p lockedPackage) pathFrom(lock string) string {
	if path := cmp.Or(p.Source.Editable, p.Source.Directory, p.Source.Virtual, p.Source.Path); path != "" {
		return paths.From(filepath.Dir(lock), path)
	}
	return ""
}

func (n *pythonNeeds) pin(packages []lockedPackage) error {
	for _, p := range packages {
		name := packageName(p.Name)
		var marker string
		if len(n.lock.packages[name]) > 1 {
			marker = p.marker()
		}
		switch path := p.pathFrom(n.lock.file); {
		case !n.lock.has(name) || path == n.source.Dir:
		case path != "":
			if err := n.takeFrom(name, path, marker); err != nil {
				return err
			}
		case p.isFromIndex():
			if index := p.indexOption(n.lock.file); index != "" && !slices.Contains(n.constraints, index) {
				n.constraints = append(n.constraints, index)
			}
			n.constraints = append(n.constraints, withMarker(name+"=="+p.Version, marker))
		case p.Source.Type == "" && p.Source.Git+p.Source.URL != "" && !n.namesURLOf(name):
			n.constraints = append(n.constraints, withMarker(name+" @ "+p.url(), marker))
		}
	}
	return nil
}

// namesURLOf reports whether a dependency has a URL of its own, with which pip allows no other.
func (n *pythonNeeds) namesURLOf(name string) bool {
	return n.project.Project != nil && slices.ContainsFunc(n.project.Project.Dependencies, func(d string) bool {
		return packageName(d) == name && strings.Contains(d, "@")
	})
}

func (p lockedPackage) marker() string {
	if len(p.Forks) > 0 {
		return "(" + strings.Join(p.Forks, ") or (") + ")"
	}
	if groups, ok := p.Markers.(map[string]any); ok {
		p.Markers = groups["main"]
	}
	poetry, _ := p.Markers.(string)
	pdm, _ := p.Marker.(string)
	return cmp.Or(poetry, pdm)
}

func (p lockedPackage) isFromIndex() bool {
	return p.Source.Type == "legacy" || p.Source.Type+p.Source.Git+p.Source.URL+p.Git+p.Path+p.URL == ""
}

// indexOption is empty for PyPI, in place of which pip may be set up with a mirror.
func (p lockedPackage) indexOption(lock string) string {
	index := cmp.Or(p.Source.Registry, p.Source.URL)
	if index == "" || strings.TrimSuffix(index, "/") == "https://pypi.org/simple" {
		return ""
	} else if path, isLocal := localPath(filepath.Dir(lock), index); isLocal {
		return "--find-links " + fileURL(path)
	}
	return "--extra-index-url " + index
}

// url is pip's spelling of uv's source, in which a repository's commit follows "#".
func (p lockedPackage) url() string {
	address, subdirectory := p.Source.URL, p.Source.Subdirectory
	if repository, err := url.Parse(p.Source.Git); p.Source.Git != "" && err == nil {
		commit := repository.Fragment
		subdirectory, repository.RawQuery, repository.Fragment = repository.Query().Get("subdirectory"), "", ""
		address = "git+" + repository.String() + "@" + commit
	}
	if subdirectory != "" {
		address += "#subdirectory=" + subdirectory
	}
	return address
}

// checkReport holds what pip says it has installed to the lock. pip cannot do so itself,
// since one hash makes it demand them of every package, even of a folder.
func (l pythonLock) checkReport(file string) error {
	var report struct {
		Install []struct {
			Metadata struct{ Name, Version string }
			Download struct {
				Archive struct{ Hash string } `json:"archive_info"`
				VCS     struct {
					Commit string `json:"commit_id"`
				} `json:"vcs_info"`
			} `json:"download_info"`
		}
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil {
		return fmt.Errorf("cannot tell what pip installed: %w", err)
	}
	for _, item := range report.Install {
		var allowed []string
		for _, p := range l.packages[packageName(item.Metadata.Name)] {
			for _, file := range slices.Concat(p.Wheels, p.Files, []lockedFile{p.Sdist}) {
				if strings.HasPrefix(file.Hash, "sha256:") {
					allowed = append(allowed, strings.Replace(file.Hash, ":", "=", 1))
				}
			}
			if _, commit, ok := strings.Cut(p.Source.Git, "#"); ok {
				allowed = append(allowed, commit)
			}
		}
		got := item.Download.VCS.Commit
		if strings.HasPrefix(item.Download.Archive.Hash, "sha256=") {
			got = item.Download.Archive.Hash
		}
		if got != "" && len(allowed) > 0 && !slices.Contains(allowed, got) {
			return fmt.Errorf("pip took %s %s as %s, which %s does not list: check where it came from, or lock the project again", item.Metadata.Name, item.Metadata.Version, got, l.file)
		}
	}
	return nil
}
