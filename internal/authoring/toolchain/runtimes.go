package toolchain

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// KCL is a language that has a template and no toolchain, since a builtin runs its source.
const KCL = "kcl"

// Runtime is a language that a func.yaml may name.
type Runtime struct {
	Name string
	// Steps is set if a pipeline's step, a KRM or composition function, can be written in it.
	Steps bool
	// ToolsImage has its tools, for a build in a cluster.
	ToolsImage string
	// PackImage and S2IImage are those builders' default images. S2IImage may be empty.
	PackImage, S2IImage string

	language Toolchain
	// tools is a function, since finding some reads the environment.
	tools func() []tool
	// leftovers picks what its tools leave among a project's files. func's .funcignore lists none.
	leftovers func(files []string) []string
}

const (
	hub        = "docker.io/library/"
	ubi        = "registry.access.redhat.com/ubi8/"
	nodeImage  = hub + "node:22"
	mavenImage = hub + "maven:3-eclipse-temurin-21"
	packTiny   = "ghcr.io/knative/builder-jammy-tiny:v2"
	packBase   = "ghcr.io/knative/builder-jammy-base:v2"
)

// Runtimes returns them all, in order of name.
func Runtimes() []Runtime {
	goTools := func() []tool { return []tool{goTool} }
	nodeTools := func() []tool { return []tool{nodeTool, npmTool} }
	pythonTools := func() []tool { return []tool{pythonTool()} }
	rustTools := func() []tool { return []tool{cargoTool, rustcTool} }
	jvmTools := func() []tool { return []tool{javaTool(Source{}), mavenTool("")} }
	return []Runtime{
		{"go", true, hub + "golang:1", packTiny, ubi + "go-toolset", golang{}, goTools, always()},
		{"node", false, nodeImage, packBase, ubi + "nodejs-20-minimal", node{}, nodeTools, always(nodeModules)},
		{"python", true, hub + "python:3.13", packBase, ubi + "python-311", python{}, pythonTools, pythonLeftovers},
		{"quarkus", false, mavenImage, packTiny, ubi + "openjdk-21", jvm{quarkus{}}, jvmTools, always("target")},
		{"rust", false, hub + "rust:1", packBase, "", rust{}, rustTools, always("target")},
		{"springboot", false, mavenImage, packBase, "", jvm{springBoot{}}, jvmTools, always("target")},
		{"typescript", false, nodeImage, packBase, ubi + "nodejs-20-minimal", node{compiled: true}, nodeTools, always(nodeModules)},
	}
}

func always(paths ...string) func([]string) []string {
	return func([]string) []string { return paths }
}

func pythonLeftovers(files []string) (paths []string) {
	for _, name := range files {
		dir := path.Dir(name)
		if path.Base(name) == "pyvenv.cfg" || slices.Contains([]string{"__pycache__", ".pytest_cache"}, path.Base(dir)) {
			paths = append(paths, dir)
		}
	}
	return slices.Compact(paths)
}

// Named returns a runtime, or the zero value if there is none of that name.
func Named(name string) Runtime {
	for _, r := range Runtimes() {
		if r.Name == name {
			return r
		}
	}
	return Runtime{}
}

// For returns the toolchain of a func.yaml's runtime.
func For(name string) (Toolchain, error) {
	if r := Named(name); r.language != nil {
		return checked{r.language}, nil
	}
	if name == KCL {
		return nil, errors.New(`a KCL program is not built or started: name its folder as the source of a function-kcl step, and use "fnpipe compose"`)
	}
	var names []string
	for _, r := range Runtimes() {
		names = append(names, r.Name)
	}
	last := len(names) - 1
	return nil, fmt.Errorf("there is no runtime %q: choose one of %s and %s", name, strings.Join(names[:last], ", "), names[last])
}

// Need is the first of a runtime's tools that this machine lacks, and what to
// install for it. Program is empty if it lacks none.
type Need struct{ Runtime, Program, Install string }

// Needs returns one for each runtime.
func Needs() (needs []Need) {
	for _, r := range Runtimes() {
		need := Need{Runtime: r.Name}
		for _, t := range r.tools() {
			if _, err := t.find(); err != nil {
				need.Program, need.Install = t.name, t.install
				break
			}
		}
		needs = append(needs, need)
	}
	return needs
}
