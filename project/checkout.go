package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/redact"
)

// checkout puts the files of a branch, tag or commit in the folder "tree" of scratch.
func checkout(ctx context.Context, address, ref, scratch string) (tree string, err error) {
	tree, gitDir := filepath.Join(scratch, "tree"), filepath.Join(scratch, "git")
	if err := os.Mkdir(tree, 0o700); err != nil {
		return "", err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--template="},
		{"-c", "protocol.ext.allow=never", "-c", "gc.auto=0", "fetch", "--quiet", "--depth=1", "--no-tags", "--", address, cmp.Or(ref, "HEAD")},
		{"-c", "core.autocrlf=false", "-c", "core.hooksPath=" + os.DevNull, "checkout", "--quiet", "FETCH_HEAD"},
	} {
		// It stays in our process group, so that it can ask for a password.
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.WaitDelay = time.Second
		cmd.Env = append(cmd.Environ(), "GIT_DIR="+gitDir, "GIT_WORK_TREE="+tree, "GIT_INDEX_FILE="+filepath.Join(gitDir, "index"))
		switch out, err := cmd.CombinedOutput(); {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case errors.Is(err, exec.ErrNotFound):
			return "", errors.New("fetching it needs git on PATH")
		case err != nil:
			return "", errors.New(cmp.Or(strings.TrimSpace(string(out)), err.Error()))
		}
	}
	return tree, nil
}

// inRepository names a repository in an error, without the password in its URL.
func inRepository(address string, err error) error {
	if err == nil {
		return nil
	}
	var secrets redact.Secrets
	if u, err := url.Parse(address); err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http") {
		password, _ := u.User.Password()
		secrets.Add(cmp.Or(password, u.User.Username()))
		u.User = nil
		address = u.String()
	}
	return secrets.Error(fmt.Errorf("repository %s: %w", address, err))
}
