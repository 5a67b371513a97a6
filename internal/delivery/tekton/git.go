package tekton

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// GitProtocols are those that a step may fetch with.
var GitProtocols = []string{"https", "http", "ssh", "git"}

// ParseGitURL reads a repository's URL, which may be in git's short form USER@HOST:PATH.
func ParseGitURL(text string) (*url.URL, error) {
	if short := regexp.MustCompile(`^(\w[\w.-]*@[\w.-]+):/?(.+)$`).FindStringSubmatch(text); short != nil {
		text = "ssh://" + short[1] + "/" + short[2]
	}
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(GitProtocols, u.Scheme) || u.Hostname() == "" || strings.HasPrefix(u.Host, "-") {
		// The text is left out, as it may hold a password.
		return nil, errors.New("the git URL is neither SCHEME://HOST/PATH, with https, http, ssh or git, nor USER@HOST:PATH")
	}
	if _, has := u.User.Password(); has {
		return nil, errors.New("the git URL holds a password, which func.yaml and the run would show: give the cluster a Secret for it instead")
	}
	return u, nil
}

// CheckGit refuses what git would take for something else than one revision and a folder in it.
func CheckGit(git funcyaml.Git) error {
	if _, err := ParseGitURL(git.URL); err != nil {
		return err
	}
	if regexp.MustCompile(`^[-+]|[\x00-\x20\x7f:*?[\\^~]|\.\.`).MatchString(git.Revision) {
		return fmt.Errorf("%q is not the name of a branch, tag or commit", git.Revision)
	}
	if !fs.ValidPath(path.Clean(git.ContextDir)) {
		return fmt.Errorf("the git folder %q is not a relative path within the repository", git.ContextDir)
	}
	return nil
}
