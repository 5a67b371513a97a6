// Package buildtest is the contract that every builder keeps, and what tests of builds share.
package buildtest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// Subject is a builder, and a project that it can build.
type Subject struct {
	// Options name the builder, an image in a test's registry, and the access to that.
	Options lifecycle.BuildOptions
	// Files are the project, func.yaml included.
	Files map[string]string
	// Edit is written over Files, and changes what the image holds.
	Edit map[string]string
	// Broken is a new file that makes the build fail with Complaint in its error or log.
	Broken    File
	Complaint string
	// Check, if it is set, runs the image of Files, which has been pushed.
	Check func(*testing.T, *lifecycle.Built)
}

// File is one file of a project.
type File struct{ Name, Text string }

// Run holds a builder to the contract. The steps share one project, since a build may be slow.
func Run(t *testing.T, s Subject) {
	c := &contract{Subject: s, project: Project(t, s.Files)}
	c.Options.Push = true
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"makes an image that a cluster can run", c.makesImage},
		{"is skipped while nothing changes", c.isSkipped},
		{"refuses a platform that it cannot build for", c.refusesPlatform},
		{"stops when it is cancelled", c.stops},
		{"reports broken source and keeps the last image", c.reportsFailure},
		{"builds an edit without what is ignored", c.followsEdit},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

type contract struct {
	Subject
	project *project.Project
	first   v1.Hash
}

func (c *contract) makesImage(t *testing.T) {
	built := Build(t, c.project, c.Options)
	if c.first = built.Digest; built.Skipped || len(built.Images) != 1 {
		t.Fatalf("the first build gave %+v", built)
	}
	if err := validate.Image(built.Images[0], validate.Fast); err != nil {
		t.Error(err)
	}
	config, err := built.Images[0].ConfigFile()
	must(t, err)
	if config.OS != "linux" || config.Architecture != runtime.GOARCH {
		t.Errorf("the image is for %s", config.Platform())
	}
	user, _, _ := strings.Cut(config.Config.User, ":")
	if uid, err := strconv.Atoi(user); err != nil || uid == 0 {
		t.Errorf("runAsNonRoot would refuse the user %q", config.Config.User)
	}
	if len(config.Config.Entrypoint)+len(config.Config.Cmd) == 0 {
		t.Error("the image has no command")
	}
	if pushed, err := c.Options.Access.Digest(t.Context(), built.Name); pushed != built.Digest.String() {
		t.Errorf("the registry has %q (%v), want %s", pushed, err, built.Digest)
	}
	files, err := c.project.Files()
	must(t, err)
	for _, name := range files {
		text, err := os.ReadFile(filepath.Join(c.project.Dir, name))
		if want, known := c.Files[name]; name != "func.yaml" && (err != nil || !known || string(text) != want) {
			t.Errorf("the build wrote the project's %s", name)
		}
	}
	if c.Check != nil {
		c.Check(t, built)
	}
}

func (c *contract) isSkipped(t *testing.T) {
	c.project.Deploy.Image, c.project.Deploy.Namespace = "registry.test/f@"+c.first.String(), "elsewhere"
	must(t, c.project.Save())
	if built := Build(t, c.project, c.Options); !built.Skipped || built.Digest != c.first {
		t.Errorf("skipped: %v, with the digest %s after %s", built.Skipped, built.Digest, c.first)
	}
}

func (c *contract) refusesPlatform(t *testing.T) {
	options := c.Options
	options.Platforms = []v1.Platform{{OS: "linux", Architecture: "pdp11"}}
	c.fails(t, options, "pdp11")
}

func (c *contract) stops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := c.Options
	options.Force, options.Log = true, onWrite(cancel) // the first line comes just before the builder starts
	if _, err := lifecycle.Build(ctx, c.project, options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func (c *contract) reportsFailure(t *testing.T) {
	Write(t, c.project.Dir, map[string]string{c.Broken.Name: c.Broken.Text})
	c.fails(t, c.Options, c.Complaint)
	must(t, os.Remove(filepath.Join(c.project.Dir, c.Broken.Name)))
	c.isSkipped(t)
}

func (c *contract) followsEdit(t *testing.T) {
	const secret = "secret.env"
	Write(t, c.project.Dir, c.Edit)
	Write(t, c.project.Dir, map[string]string{
		c.Broken.Name: c.Broken.Text,
		secret:        "TOKEN=1",
		// Neither of these is in .funcignore.
		"private/.gitignore": secret, "private/" + secret: "TOKEN=2", ".netrc": "password 3",
		".funcignore": c.Files[".funcignore"] + "\n/" + c.Broken.Name + "\n/" + secret + "\n",
	})
	built := Build(t, c.project, c.Options)
	if built.Skipped || built.Digest == c.first {
		t.Errorf("the edit changed nothing: %+v", built)
	}
	for name := range Contents(t, built.Images[0]) {
		if filepath.Base(name) == secret || filepath.Base(name) == ".netrc" || slices.Contains(strings.Split(name, "/"), ".func") {
			t.Errorf("the image has %s", name)
		}
	}
}

func (c *contract) fails(t *testing.T, options lifecycle.BuildOptions, complaint string) {
	t.Helper()
	var log Log
	options.Log = &log
	if _, err := lifecycle.Build(t.Context(), c.project, options); err == nil || !strings.Contains(err.Error()+log.String(), complaint) {
		t.Errorf("got %v, want a failure with %q; the log:\n%s", err, complaint, &log)
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
