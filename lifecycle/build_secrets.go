package lifecycle

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// warnOfSecrets names the files that an image should hardly have. The .funcignore
// that Knative func writes lists none of them.
func (j *buildJob) warnOfSecrets() {
	for _, name := range j.request.Files {
		if !isDependency(name) && (hasSecretName(name) || isPrivateKey(filepath.Join(j.request.Project.Dir, name))) {
			j.logf("warning: %q looks like a secret, and may end up in the image; list it in .funcignore", name)
		}
	}
}

// isDependency reports whether a file is another project's, whose keys are those of its tests.
func isDependency(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
		return slices.Contains([]string{"node_modules", "site-packages", "vendor", "target"}, folder)
	})
}

func hasSecretName(name string) bool {
	base := path.Base(name)
	if strings.HasPrefix(base, ".env.") {
		return !slices.Contains([]string{".example", ".sample", ".template", ".dist"}, path.Ext(base))
	}
	return slices.Contains([]string{".env", ".envrc", ".netrc", ".git-credentials"}, base)
}

// isPrivateKey reads only files that are named as keys are, so that a build that is skipped stays quick.
func isPrivateKey(name string) bool {
	if !slices.Contains([]string{"", ".key", ".pem"}, filepath.Ext(name)) {
		return false
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 32<<10)) // a key may follow its certificates
	for line := range bytes.Lines(head) {
		if bytes.HasPrefix(line, []byte("-----BEGIN ")) && bytes.Contains(line, []byte("PRIVATE KEY-----")) {
			return true
		}
	}
	return false
}
