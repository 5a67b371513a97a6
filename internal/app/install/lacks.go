package install

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// beside names a file that an image has beside its program, or is "". It passes over those of a
// base with no programs, such as distroless. A wrong answer costs only speed: the image then runs.
func (files imageFiles) beside(program member) string {
	isOfBareBase := func(name string) bool {
		return slices.ContainsFunc([]string{
			"/etc/ssl", "/etc/pki", "/etc/ca-certificates*", "/etc/passwd", "/etc/group", "/etc/host*", "/etc/nsswitch.conf", "/etc/*release", "/etc/issue*",
			"/etc/debian_version", "/etc/dpkg", "/etc/ethertypes", "/etc/mime.types", "/etc/protocols", "/etc/rpc", "/etc/services", "/etc/update-motd.d",
			"/usr/lib/os-release", "/usr/sbin/tzconfig", "/usr/share/base-files", "/usr/share/bug", "/usr/share/ca-certificates", "/usr/share/common-licenses",
			"/usr/share/doc", "/usr/share/lintian", "/usr/share/zoneinfo", "/var/lib/dpkg", "/package.yaml", "/LICENSE*",
		}, func(pattern string) bool { return isAtOrBelow(name, pattern) })
	}
	// The last by name is more often the function's own than a system's.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		if m := files[name]; m.mode.IsRegular() && m.name != program.name && !isOfBareBase(name) {
			return "the image's " + name
		}
	}
	return ""
}

func isAtOrBelow(name, pattern string) bool {
	for ; name != "/"; name = path.Dir(name) {
		if matches, _ := path.Match(pattern, name); matches {
			return true
		}
	}
	return false
}

// addedByDockerfile says so if a Dockerfile's last stage puts more than one thing in the image. It need not exist.
func addedByDockerfile(name string) string {
	text, _ := os.ReadFile(name)
	additions := 0
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		words := append(strings.Fields(line), "")
		switch strings.ToUpper(words[0]) {
		case "FROM":
			additions = 0
		case "COPY", "ADD", "RUN":
			additions++
		}
	}
	if additions > 1 {
		return "what its Dockerfile adds to the image"
	}
	return ""
}
