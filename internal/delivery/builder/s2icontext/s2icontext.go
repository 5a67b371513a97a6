// Package s2icontext has the s2i program turn a project into a Dockerfile and its context.
package s2icontext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// Builder is a builder image.
type Builder struct {
	Name, User string
	Labels     map[string]string
}

// Find returns the path of the s2i program, or says how to install it.
func Find() (string, error) {
	program, err := exec.LookPath("s2i")
	if err != nil {
		return "", errors.New("the s2i builder needs the s2i program, which is not on PATH\nInstall it from https://github.com/openshift/source-to-image/releases, or with \"brew install source-to-image\"")
	}
	return program, nil
}

// Generate writes the context under the request's WorkDir, and returns its folder.
func Generate(ctx context.Context, req build.Request, builder Builder) (string, error) {
	program, err := Find()
	if err != nil {
		return "", err
	}
	env, err := builderimage.Stage(ctx, req, filepath.Join(req.WorkDir, "source"))
	if err != nil {
		return "", err
	}
	// s2i reads these labels itself, but only where it can reach the registry unaided.
	args := []string{
		"build", "--as-dockerfile=context/Dockerfile", "--copy", "--keep-symlinks", "--exclude=",
		"--assemble-user=" + builder.assembleUser(),
		"--image-scripts-url=" + cmp.Or(builder.Labels["io.openshift.s2i.scripts-url"], "image:///usr/libexec/s2i"),
	}
	if destination := builder.Labels["io.openshift.s2i.destination"]; destination != "" {
		args = append(args, "--destination="+destination)
	}
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); strings.ContainsAny(value, "\r\n") || value != strings.TrimSpace(value) {
			return "", fmt.Errorf("s2i cannot pass on the value of %s, which has a line break, or a space at one end", name)
		}
		args = append(args, "--env="+variable)
	}
	said := &process.Log{}
	cmd := process.Command(ctx, program, append(args, "--", "source", builder.Name)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = req.WorkDir, said, said
	dir := filepath.Join(req.WorkDir, "context")
	if err = cmd.Run(); err == nil {
		_, err = os.Stat(filepath.Join(dir, "Dockerfile")) // it exits with 0 when it refuses its arguments
	}
	if err != nil {
		_, _ = io.WriteString(req.Log, said.String())
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf("s2i wrote no Dockerfile: %w", err))
	}
	return dir, nil
}

// assembleUser is never root, as the function then runs as the same user.
func (b Builder) assembleUser() string {
	user, _, _ := strings.Cut(cmp.Or(b.Labels["io.openshift.s2i.assemble-user"], b.User), ":")
	if user == "" || user == "0" || user == "root" {
		return "1001"
	}
	return user
}
