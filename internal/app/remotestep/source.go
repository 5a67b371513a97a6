package remotestep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/project"
)

// receive takes one upload. It listens on loopback, which only a forwarded port reaches.
func (j *job) receive(ctx context.Context) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", tekton.UploadPort))
	if err != nil {
		return err
	}
	received := make(chan error, 1)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodPut {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		err := create(sourceFile, func(file io.Writer) error {
			size, err := io.Copy(file, req.Body)
			fmt.Fprintf(j.log, "received %d bytes\n", size)
			return err
		})
		received <- err
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends with Shutdown
	select {
	case err := <-received:
		return errors.Join(err, server.Shutdown(ctx))
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (j *job) fetch(ctx context.Context) error {
	source := funcyaml.Git{URL: j.Args.Get(tekton.ArgURL), Revision: j.Args.Get(tekton.ArgRevision), ContextDir: j.Args.Get(tekton.ArgDir)}
	dir := filepath.Join(os.TempDir(), "repository")
	if err := checkOut(ctx, source, dir, j.log); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(path.Join(source.ContextDir, funcyaml.FileName)); err != nil {
		return fmt.Errorf("the repository has no %s: name the function's folder with --git-dir", path.Join(source.ContextDir, funcyaml.FileName))
	}
	p, err := project.Open(filepath.Join(dir, source.ContextDir))
	if err != nil {
		return err
	}
	selection, err := p.BuildFiles(ctx)
	if err != nil {
		return err
	}
	if note := selection.Note(); note != "" {
		fmt.Fprintln(j.log, "note:", note)
	}
	return create(sourceFile, func(w io.Writer) error { return tekton.WriteSource(w, p, selection.Files) })
}

// checkOut makes dir a shallow copy of one revision, with its submodules.
func checkOut(ctx context.Context, source funcyaml.Git, dir string, log io.Writer) error {
	if err := cmp.Or(tekton.CheckGit(source), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	var settings []string
	if login, err := os.ReadFile(tekton.GitLoginFile); err == nil {
		// git writes to its store, and a Secret is read-only.
		store := filepath.Join(os.TempDir(), "git-credentials")
		if err := os.WriteFile(store, login, 0o600); err != nil {
			return err
		}
		settings = []string{"-c", "credential.helper=store --file=" + store}
	}
	git := func(args ...string) error {
		cmd := process.Command(ctx, "git", append(settings, args...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL="+strings.Join(tekton.GitProtocols, ":"))
		return cmd.Run()
	}
	if err := cmp.Or(git("init", "--quiet"), git("remote", "add", "--", "origin", source.URL)); err != nil {
		return fmt.Errorf("cannot run git: %w", err)
	}
	revision, commit := cmp.Or(source.Revision, "HEAD"), "FETCH_HEAD"
	err := git("fetch", "--quiet", "--depth=1", "--", "origin", revision)
	if err != nil && regexp.MustCompile(`^[0-9a-f]{4,64}$`).MatchString(revision) {
		// Only the whole history can say what a shortened hash stands for.
		commit, err = revision, git("fetch", "--quiet", "--tags", "origin")
	}
	if err == nil {
		err = git("checkout", "--quiet", "--detach", commit)
	}
	if err == nil && paths.Exists(filepath.Join(dir, ".gitmodules")) {
		err = git("submodule", "--quiet", "update", "--init", "--recursive", "--depth=1")
	}
	if err != nil {
		return fmt.Errorf("cannot fetch %s from %s: %w", revision, source.URL, err)
	}
	return git("log", "--max-count=1", "--format=fetched %h: %s")
}
