package modulecache

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/internal/image/module"
)

// clone checks out a commit into tree, and returns it.
func clone(ctx context.Context, req module.Request, gitDir, tree string) (commit string, err error) {
	address, ref := strings.TrimPrefix(req.Name, module.Git), cmp.Or(req.Digest, req.Tag, "HEAD")
	if strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, ":*^~ ") {
		return "", fmt.Errorf("%q is not a branch, tag or commit", ref)
	}
	// The address comes from a step, which may not name a program or a repository of this machine.
	env := append(os.Environ(), "GIT_DIR="+gitDir, "GIT_WORK_TREE="+tree, "GIT_INDEX_FILE="+gitDir+"/index",
		"GIT_ALLOW_PROTOCOL=https:http:ssh:git", "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1")
	settings := []string{"-c", "core.autocrlf=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	if req.Login != (module.Login{}) {
		env = append(env, "FNPIPE_GIT_LOGIN=Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte(req.Login.Username+":"+req.Login.Password)))
		settings = append(settings, "--config-env=http.extraHeader=FNPIPE_GIT_LOGIN", "-c", "http.followRedirects=false")
	}
	git := func(args ...string) (string, error) { return runGit(ctx, env, append(settings, args...)) }

	if _, err := git("init", "--quiet", "--template="); err != nil {
		return "", err
	}
	revision := "FETCH_HEAD"
	if _, err := git("fetch", "--quiet", "--depth=1", "--no-tags", "--", address, ref); err != nil {
		if strings.Trim(ref, "0123456789abcdef") != "" {
			return "", err
		}
		// No server takes an abbreviated commit, and some take none at all.
		if _, err := git("fetch", "--quiet", "--tags", "--", address, "+refs/heads/*:refs/remotes/origin/*"); err != nil {
			return "", err
		}
		revision = ref
	}
	if commit, err = git("rev-parse", "--verify", "--quiet", revision+"^{commit}"); err != nil {
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf("the repository has no commit %s", ref))
	}
	_, err = git("checkout", "--quiet", "--detach", commit)
	return commit, err
}

func runGit(ctx context.Context, env, args []string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = env, &stderr, time.Second
	output, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("that needs git on PATH")
	case err != nil:
		return "", errors.New(cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return strings.TrimSpace(string(output)), nil
}
