package project

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// credentialNames are the ends of the paths at which well-known tools keep credentials.
var credentialNames = []string{
	"/.netrc", "/_netrc", "/.git-credentials", "/.pypirc", "/.pgpass", "/.vault-token", "/.ssh", "/.gnupg",
	"/.aws/credentials", "/.docker/config.json", "/.kube/config", "/.cargo/credentials.toml", ".p12", ".pfx", ".ppk",
}

// telltaleExtensions are those of the files that are read, so that a build that is skipped stays quick.
var telltaleExtensions = []string{"", ".key", ".pem", ".crt", ".p8", ".asc", ".priv", ".json", ".npmrc", ".kubeconfig"}

// credentialText matches a private key in PEM, a cloud's key file, a kubeconfig's key, and a token that an .npmrc spells out.
var credentialText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:\x{feff}?|.*"private_key":\s*")-----BEGIN [A-Z ]*PRIVATE KEY` +
		`|^\s*client-key-data: \S` +
		`|^(?://\S*:)?_(?:authToken|auth|password)\s*=\s*"?[^\s"$]`)
})

// holdsCredentials reports whether a file or folder of a project is of a well-known kind that does.
func holdsCredentials(dir, name string, entry fs.DirEntry) bool {
	if isDependency(name) {
		return false
	}
	if strings.HasPrefix(entry.Name(), ".env") || slices.ContainsFunc(credentialNames, func(end string) bool { return strings.HasSuffix("/"+name, end) }) {
		return true
	}
	if !entry.Type().IsRegular() || !slices.Contains(telltaleExtensions, strings.ToLower(path.Ext(name))) && !strings.HasPrefix(entry.Name(), "id_") {
		return false
	}
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return false // Nor can a build read it.
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 32<<10)) // a key may follow its certificates
	return credentialText().Match(head)
}

// isDependency reports whether a file is another project's, whose keys are those of its tests.
func isDependency(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
		return slices.Contains([]string{"node_modules", "site-packages", "vendor"}, folder)
	})
}
