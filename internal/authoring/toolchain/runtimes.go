package toolchain

import (
	"fmt"
	"slices"
	"strings"
)

// runtimes are what a func.yaml may name. The tools are a function, since finding some reads the environment.
var runtimes = []struct {
	name     string
	language Toolchain
	tools    func() []tool
}{
	{"go", golang{}, func() []tool { return []tool{goTool} }},
	{"node", node{}, nodeTools},
	{"typescript", node{compiled: true}, nodeTools},
	{"python", python{}, func() []tool { return []tool{pythonTool()} }},
	{"rust", rust{}, func() []tool { return []tool{cargoTool, rustcTool} }},
	{"quarkus", jvm{quarkus{}}, jvmTools},
	{"springboot", jvm{springBoot{}}, jvmTools},
}

func nodeTools() []tool { return []tool{nodeTool, npmTool} }

func jvmTools() []tool { return []tool{javaTool(Source{}), mavenTool("")} }

// For returns the toolchain of a func.yaml's runtime.
func For(name string) (Toolchain, error) {
	var names []string
	for _, r := range runtimes {
		if r.name == name {
			return checked{r.language}, nil
		}
		names = append(names, r.name)
	}
	slices.Sort(names)
	last := len(names) - 1
	return nil, fmt.Errorf("there is no runtime %q: choose one of %s and %s", name, strings.Join(names[:last], ", "), names[last])
}

// Need is the first of a runtime's tools that this machine lacks, and what to
// install for it. Program is empty if it lacks none.
type Need struct{ Runtime, Program, Install string }

// Needs returns one for each runtime.
func Needs() (needs []Need) {
	for _, r := range runtimes {
		need := Need{Runtime: r.name}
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
