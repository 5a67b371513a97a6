package mcp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

type projectInput struct {
	Path string `json:"path,omitempty" jsonschema:"the folder of the function's func.yaml; the default is the server's"`
}

// openProject is for a tool that reads only func.yaml.
func (c *call) openProject(given string) (*project.Project, error) {
	dir, err := c.folder.path(given)
	if err != nil {
		return nil, err
	}
	if _, err := c.folder.path(filepath.Join(dir, funcyaml.FileName)); err != nil {
		return nil, err
	}
	p, err := project.Open(dir)
	if err == nil {
		c.secrets.learnProject(p)
	}
	return p, err
}

// openSource is for a tool that builds a project. It checks every folder that a build takes.
func (c *call) openSource(given string) (*project.Project, error) {
	p, err := c.openProject(given)
	if err != nil {
		return nil, err
	}
	dir, err := c.folder.tree(p.Dir)
	if err != nil {
		return nil, err
	}
	var others []string
	for _, volume := range p.Build.Volumes {
		others = append(others, volume.HostPath)
	}
	for _, buildpack := range p.Build.Buildpacks {
		others = append(others, strings.TrimPrefix(buildpack, "file://")) // any of them may be a folder
	}
	for _, other := range others {
		// A builder follows the links in an absolute path before it takes its "..".
		if resolved, err := filepath.EvalSymlinks(other); err == nil && filepath.IsAbs(other) {
			other = resolved
		} else if !filepath.IsAbs(other) {
			other = filepath.Join(dir, other)
		}
		if _, err := c.folder.tree(other); err != nil {
			return nil, fmt.Errorf("a build volume or buildpack in %s: %w", funcyaml.FileName, err)
		}
	}
	return p, nil
}

type createInput struct {
	Path       string `json:"path" jsonschema:"the new project's folder, which must be absent or empty"`
	Language   string `json:"language" jsonschema:"such as go, python or node"`
	Template   string `json:"template,omitempty" jsonschema:"such as http (the default), cloudevents, krm or composition"`
	Name       string `json:"name,omitempty" jsonschema:"the function's name; the default is the folder's"`
	Repository string `json:"repository,omitempty" jsonschema:"a folder of templates, as LANGUAGE/TEMPLATE, in place of the built-in ones"`
}

type createOutput struct {
	Name    string        `json:"name"`
	Path    string        `json:"path"`
	Runtime string        `json:"runtime"`
	Kind    funcyaml.Kind `json:"kind"`
	Files   []string      `json:"files"`
}

func createProject(ctx context.Context, c *call, in createInput) (*createOutput, error) {
	dir, err := c.folder.tree(in.Path)
	if err != nil {
		return nil, err
	}
	options := project.CreateOptions{Dir: dir, Name: in.Name, Language: in.Language, Template: in.Template}
	if in.Repository != "" {
		if options.Repository, err = c.templateFolder(in.Repository); err != nil {
			return nil, err
		}
	}
	p, err := project.Create(ctx, options)
	if err != nil {
		return nil, err
	}
	files, err := p.Files()
	return &createOutput{Name: p.Name, Path: dir, Runtime: p.Runtime, Kind: p.Kind(), Files: files}, err
}

// templateFolder refuses what git would fetch, which could be anywhere on this machine or off it.
func (c *call) templateFolder(given string) (string, error) {
	dir, err := c.folder.path(given)
	if err != nil {
		return "", err
	}
	if isBare := paths.Lexists(filepath.Join(dir, "HEAD")); !paths.IsDir(dir) || isBare || strings.Contains(dir, "#") {
		return "", errors.New("the repository must be a folder of templates, not a git address or revision; check it out inside the server's folder")
	}
	return dir, nil
}

// imageInput has what build and deploy share.
type imageInput struct {
	projectInput
	Registry  string   `json:"registry,omitempty" jsonschema:"name the image REGISTRY/NAME:latest"`
	Image     string   `json:"image,omitempty" jsonschema:"the image's whole name"`
	Builder   string   `json:"builder,omitempty" jsonschema:"host, pack or s2i; the default is func.yaml's, then host"`
	Platforms []string `json:"platforms,omitempty" jsonschema:"such as linux/arm64; the default is this machine's architecture"`
	Force     bool     `json:"force,omitempty" jsonschema:"build even if nothing has changed, with the newest dependencies that the manifests allow"`
}

// buildOptions leaves out $FUNC_PASSWORD and $FUNC_TOKEN, which would go to whatever registry a client names.
func (c *call) buildOptions(p *project.Project, in imageInput) (lifecycle.BuildOptions, error) {
	options := lifecycle.BuildOptions{Registry: in.Registry, Image: in.Image, Builder: in.Builder, Force: in.Force, Offline: c.Planning.Offline, Log: c.log}
	err := frontend.CompleteBuild(&options, p, in.Platforms, c.Planning.Registry)
	return options, err
}

type buildInput struct {
	imageInput
	Push bool `json:"push,omitempty" jsonschema:"push the image to its registry"`
}

type buildOutput struct {
	Image   string `json:"image"`
	Digest  string `json:"digest"`
	Pushed  string `json:"pushed,omitempty" jsonschema:"REPOSITORY@DIGEST, if it was pushed"`
	Skipped bool   `json:"skipped" jsonschema:"whether the previous build was still current"`
}

func buildImage(ctx context.Context, c *call, in buildInput) (*buildOutput, error) {
	p, err := c.openSource(in.Path)
	if err != nil {
		return nil, err
	}
	options, err := c.buildOptions(p, in.imageInput)
	if err != nil {
		return nil, err
	}
	options.Push = in.Push
	c.log.Busy("building " + p.Name)
	built, err := lifecycle.Build(ctx, p, options)
	if err != nil {
		return nil, err
	}
	return &buildOutput{Image: built.Name, Digest: built.Digest.String(), Pushed: built.Pushed, Skipped: built.Skipped}, nil
}
