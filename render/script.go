package render

import (
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/resource"
)

// A starlark step may name its script's file. The function is sent the text, so any executor can run it.

const scriptFileObstacle = "kpt cannot read a script from a .star file; put its text in the source of the config"

// RunsScriptFile reports whether the step is one of starlark, and a text is the name of a script's file.
func (s Step) RunsScriptFile(name string) bool {
	return s.Function.ID == "starlark" && function.IsScriptFile(name)
}

// ScriptConfig returns the config that names a script's file.
func ScriptConfig(name string) *resource.Resource {
	return InlineConfig("ConfigMap", map[string]string{"source": name})
}

// LoadScript reads the file that the source of a starlark step's config names, if it names one.
// read is given that name, and also returns what messages call the file.
func (s *Step) LoadScript(read func(name string) (file, text string, err error)) error {
	name := s.Config.Root.Get(sourcePath(s.Config)...).Text()
	if !s.RunsScriptFile(name) {
		return nil
	}
	file, text, err := read(name)
	if err != nil {
		return fmt.Errorf("the script: %w", err)
	} else if strings.TrimSpace(text) == "" {
		return fmt.Errorf("the script %s is empty", file)
	}
	s.script, s.Origin = text, &function.Origin{Script: file}
	return nil
}

func (s Step) inlineScript(config *resource.Resource) error {
	if s.script == "" {
		return nil
	}
	source := config.Root.Edit(sourcePath(config)...)
	if name := s.Config.Root.Get(sourcePath(s.Config)...).Text(); source.Text() != name {
		return fmt.Errorf("an earlier step has changed the source of its config, but the script is read from %s before any step runs", name)
	}
	source.SetText(s.script)
	return nil
}

func sourcePath(config *resource.Resource) []string {
	if config.Kind() == "ConfigMap" {
		return []string{"data", "source"}
	}
	return []string{"source"}
}
