package registry

import (
	"path"
	"strings"
)

// Fit says how closely an entry of a Docker configuration names a repository, and is 0
// if it does not apply. The entry may have a scheme, a path, and "*" for one part of the host.
func Fit(entry, repository string) int {
	entry = strings.TrimPrefix(strings.TrimPrefix(entry, "https://"), "http://")
	pattern, prefix, _ := strings.Cut(strings.TrimSuffix(entry, "/"), "/")
	if prefix == "v1" || prefix == "v2" {
		prefix = ""
	}
	if pattern == "docker.io" {
		pattern = "index.docker.io"
	}
	host, rest, _ := strings.Cut(repository, "/")
	matches, _ := path.Match(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(host, ".", "/"))
	if (matches || pattern == host) && (prefix == "" || strings.HasPrefix(rest+"/", prefix+"/")) {
		return len(pattern) + len(prefix)
	}
	return 0
}

// Closest returns the login whose entry has the best [Fit] for a repository, and that fit.
func Closest[Login any](entries map[string]Login, repository string) (best Login, closest int) {
	for entry, login := range entries {
		if fit := Fit(entry, repository); fit > closest {
			best, closest = login, fit
		}
	}
	return best, closest
}
