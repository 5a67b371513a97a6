// Package pac sets up Pipelines-as-Code, so that a push builds and deploys a function.
package pac

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
)

// The providers of git repositories.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

// Repository is a git repository at a provider.
type Repository struct {
	Provider string
	// Site is SCHEME://HOST, and Path is OWNER/NAME or, at GitLab, longer.
	Site, Path string
}

// ParseRepository reads a git URL. provider may be empty where the host's name tells it.
func ParseRepository(gitURL, provider string) (Repository, error) {
	u, err := tekton.ParseGitURL(gitURL)
	if err != nil {
		return Repository{}, err
	}
	host := strings.ToLower(u.Hostname())
	r := Repository{Provider: provider, Site: "https://" + host, Path: strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")}
	if strings.HasPrefix(u.Scheme, "http") {
		r.Site = u.Scheme + "://" + strings.ToLower(u.Host)
	}
	for _, known := range []string{GitHub, GitLab} {
		if r.Provider == "" && strings.HasPrefix(host, known+".") {
			r.Provider = known
		}
	}
	switch {
	case u.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback():
		return r, fmt.Errorf("%s does not use TLS, so a token cannot be sent to it: use https", r.Site)
	case !regexp.MustCompile(`^[\w.-]+(/[\w.-]+)+$`).MatchString(r.Path) || strings.Contains("/"+r.Path+"/", "/../"):
		return r, fmt.Errorf("%q is not a repository's path, such as team/hello", r.Path)
	case provider != "" && provider != GitHub && provider != GitLab:
		return r, fmt.Errorf("there is no git provider %q: choose github or gitlab", provider)
	}
	return r, nil
}

// URL is the one that the provider's events give, by which Pipelines-as-Code finds the Repository.
func (r Repository) URL() string { return r.Site + "/" + r.Path }

// Name is that of the Repository and its Secret. A cluster may have only one for
// a URL, so the functions of one repository share it.
func (r Repository) Name() string {
	readable := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(r.Path), "-")
	sum := sha256.Sum256([]byte(strings.ToLower(r.URL())))
	return strings.TrimLeft(fmt.Sprintf("%s-%x", strings.Trim(readable[:min(len(readable), 50)], "-"), sum[:4]), "-")
}

// isPublic reports whether the site is the provider's own, which Pipelines-as-Code assumes.
func (r Repository) isPublic() bool { return r.Site == "https://"+r.Provider+".com" }

// hooksURL is the API's collection of the repository's webhooks.
func (r Repository) hooksURL() string {
	switch {
	case r.Provider == GitLab:
		return r.Site + "/api/v4/projects/" + url.PathEscape(r.Path) + "/hooks"
	case r.isPublic():
		return "https://api.github.com/repos/" + r.Path + "/hooks"
	}
	return r.Site + "/api/v3/repos/" + r.Path + "/hooks"
}
