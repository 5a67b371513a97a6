package registry

import (
	"path"
	"strings"
)

// Covers reports whether an entry of a Docker configuration applies to a repository.
// It may have a scheme, a path, and "*" for one part of the host.
func Covers(entry, repository string) bool {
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
	return (matches || pattern == host) && (prefix == "" || strings.HasPrefix(rest+"/", prefix+"/"))
}
