package toolchain

// Runtimes are the names that [For] takes.
var Runtimes = []string{"go", "node", "typescript", "python", "rust", "quarkus", "springboot"}

// Lacks returns the first of a runtime's tools that this machine does not have, and what to install for it.
func Lacks(runtime string) (program, install string) {
	var needed []tool
	switch runtime {
	case "go":
		needed = []tool{goTool}
	case "node", "typescript":
		needed = []tool{nodeTool, npmTool}
	case "python":
		needed = []tool{pythonTool()}
	case "rust":
		needed = []tool{cargoTool, rustcTool}
	case "quarkus", "springboot":
		needed = []tool{javaTool(Source{}), mavenTool("")}
	}
	for _, t := range needed {
		if _, err := t.find(); err != nil {
			return t.name, t.install
		}
	}
	return "", ""
}
