package install

import (
	"regexp"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/library"
)

// asset is what a release's file says of itself by its name, ID_VERSION_OS_ARCH.EXTENSION.
// The version and the platform may be missing, and "-" may stand for "_".
type asset struct {
	id, version, platform string
	// stem is the name before the platform.
	stem      string
	extension string
}

var assetName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(.*?)(?:[_.-](linux|darwin|macos|windows|freebsd)[_-](amd64|x86_64|arm64|aarch64|arm|386|i386|ppc64le|s390x|riscv64))?(\.tar\.gz|\.tgz|\.tar|\.zip|\.gz|\.exe)?$`)
})

func parseAsset(name string) (a asset) {
	parts := assetName().FindStringSubmatch(name)
	if parts == nil {
		return a
	}
	a = asset{id: parts[1], stem: parts[1], extension: parts[4]}
	if parts[2] != "" {
		goNames := strings.NewReplacer("macos", "darwin", "x86_64", "amd64", "aarch64", "arm64", "i386", "386")
		a.platform = goNames.Replace(strings.ToLower(parts[2] + "/" + parts[3]))
	}
	for i, r := range a.stem {
		if version := function.Tag(a.stem[i+1:]).Version(); (r == '_' || r == '-') && version != nil {
			a.id, a.version = a.stem[:i], "v"+version.String()
			break
		}
	}
	return a
}

// checksums maps the names of a release's files to their digests.
type checksums map[string]string

// parseChecksums reads the output of sha256sum.
func parseChecksums(text string) checksums {
	sums := checksums{}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) == 2 && library.IsSHA256("sha256:"+fields[0]) {
			sums[strings.TrimPrefix(strings.TrimPrefix(fields[1], "*"), "./")] = "sha256:" + fields[0]
		}
	}
	return sums
}

// builds returns the file for each platform of the release that a file belongs to.
// Of several for one platform, it takes one packed like that file, or else the first by name.
func (c checksums) builds(like asset) map[string]string {
	files := map[string]string{}
	rank := func(name string) string {
		if parseAsset(name).extension == like.extension {
			return "0" + name
		}
		return "1" + name
	}
	for name := range c {
		if a := parseAsset(name); a.stem == like.stem && a.platform != "" && (files[a.platform] == "" || rank(name) < rank(files[a.platform])) {
			files[a.platform] = name
		}
	}
	return files
}
