package kclprogram

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/image/module"
)

// gitDomains may be named without a scheme.
var gitDomains = []string{"github.com/", "gitlab.com/", "bitbucket.org/"}

func isPath(source string) bool {
	return strings.HasPrefix(source, ".") || strings.HasPrefix(source, "/") || filepath.IsAbs(source)
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// IsInline reports whether a source is the program itself, and not where to find it.
func IsInline(source string) bool {
	return source != "" && !isPath(source) && !hasPrefix(source, module.OCI, module.Git, "http://", "https://") && !hasPrefix(source, gitDomains...)
}

// HasColonTag reports whether a source is oci://REPOSITORY:TAG, where oci://REPOSITORY?tag=TAG is the older form.
func HasColonTag(source string) bool {
	name, _, _ := strings.Cut(source, "?")
	return strings.HasPrefix(name, module.OCI) && !strings.Contains(name, "@") && strings.LastIndexByte(name, ':') > strings.LastIndexByte(name, '/')
}

// remote is a place in a module.
type remote struct {
	module.Address
	login module.Login
	// path leads from the module's top to a folder or file.
	path string
	// pkg, unless it is empty, is the name in the kcl.mod of the folder that is meant.
	pkg string
}

func parseRemote(source string, credentials Credentials) (remote, error) {
	switch {
	case strings.ContainsAny(source, " \t\r\n"):
		return remote{}, errors.New(`an address may hold no space or line break; write it without "|"`)
	case strings.HasPrefix(source, module.OCI):
		return parseOCI(source, credentials)
	case strings.HasPrefix(source, module.Git):
		return parseGit(strings.TrimPrefix(source, module.Git))
	case hasPrefix(source, gitDomains...):
		r, err := parseGit("https://" + markSubfolder(source))
		if credentials.Username != "" && credentials.Password != "" {
			r.login = module.Login{Username: credentials.Username, Password: credentials.Password}
		}
		return r, err
	}
	address, login, err := withoutLogin(source)
	if name, _, _ := strings.Cut(address, "?"); err == nil && !strings.HasSuffix(name, ".k") {
		err = fmt.Errorf("%s is no .k file; put git:: before the address of a repository", name)
	}
	return remote{Address: module.Address{Name: address}, login: login, path: module.FileName}, err
}

func parseOCI(source string, credentials Credentials) (r remote, err error) {
	name, rawQuery, _ := strings.Cut(source, "?")
	query, err := url.ParseQuery(rawQuery)
	r.Name, r.Tag = name, query.Get("tag")
	r.pkg, _, _ = strings.Cut(query.Get("mod"), ":")
	if before, digest, found := strings.Cut(name, "@sha256:"); found {
		r.Name, r.Tag = before, "sha256:"+digest
	}
	if HasColonTag(r.Name) {
		colon := strings.LastIndexByte(r.Name, ':')
		if !strings.HasPrefix(r.Tag, "sha256:") {
			r.Tag = r.Name[colon+1:]
		}
		r.Name = r.Name[:colon]
	}
	if strings.Contains(r.Name, "@") {
		return remote{}, errors.New("an oci:// address has no login; give that as credentials")
	}
	if credentials.URL != "" && hostOf(credentials.URL) == hostOf(r.Name) {
		r.login = module.Login{Username: credentials.Username, Password: credentials.Password}
	}
	return r, err
}

func hostOf(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	host, _, _ := strings.Cut(strings.TrimSpace(address), "/")
	return strings.TrimPrefix(strings.TrimPrefix(host, "index."), "registry-1.") // Docker Hub has three names
}

// markSubfolder turns github.com/OWNER/REPO/DIR into github.com/OWNER/REPO//DIR.
func markSubfolder(source string) string {
	name, query, hasQuery := strings.Cut(source, "?")
	parts := strings.SplitN(name, "/", 4)
	if len(parts) < 4 || strings.Contains(name, "//") {
		return source
	}
	name = strings.Join(parts[:3], "/") + "//" + parts[3]
	if hasQuery {
		return name + "?" + query
	}
	return name
}

// parseGit reads URL[//DIR][?ref=REF].
func parseGit(source string) (r remote, err error) {
	address, rawQuery, _ := strings.Cut(source, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return r, err
	}
	start := 0
	if i := strings.Index(address, "://"); i >= 0 {
		start = i + len("://")
	}
	if i := strings.Index(address[start:], "//"); i >= 0 {
		address, r.path = address[:start+i], address[start+i+len("//"):]
	}
	address, r.login, err = withoutLogin(address)
	r.Address = module.Address{Name: module.Git + address, Tag: query.Get("ref")}
	return r, err
}

// withoutLogin keeps the password of an http or https address out of messages and the lock.
func withoutLogin(address string) (string, module.Login, error) {
	if !hasPrefix(address, "http://", "https://") {
		return address, module.Login{}, nil
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return "", module.Login{}, errors.New("it is not a valid URL")
	}
	login := module.Login{Username: parsed.User.Username()}
	login.Password, _ = parsed.User.Password()
	parsed.User = nil
	return parsed.String(), login, nil
}
