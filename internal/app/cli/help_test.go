package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
)

func newRoot() *cobra.Command {
	return (&app{stdout: io.Discard, console: console.New(io.Discard)}).rootCommand()
}

func eachCommand(parent *cobra.Command, visit func(*cobra.Command)) {
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden {
			visit(cmd)
			eachCommand(cmd, visit)
		}
	}
}

// commandLine captures fnpipe's arguments. A bracket starts what is only a synopsis.
const commandLine = `(?:\w+=\S+ )*fnpipe ((?:[^|&<>'"[\n]|'[^']*'|"[^"]*")*)`

var (
	invocation       = regexp.MustCompile(`(?m)(?:^ +|\| |&& )` + commandLine)
	manualInvocation = regexp.MustCompile(`(?m)(?:^    |^\$ |run: )` + commandLine)
)

func TestEachCommandHasExamplesThatParse(t *testing.T) {
	eachCommand(newRoot(), func(cmd *cobra.Command) {
		if !cmd.Parent().HasParent() && cmd.GroupID == "" {
			t.Errorf("%s is in no group", cmd.CommandPath())
		}
		examples := invocation.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", " "), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, example := range examples {
			if err := parseExample(example[1]); err != nil {
				t.Errorf("fnpipe %s: %v", example[1], err)
			}
		}
	})
}

func parseExample(line string) error {
	args, err := shlex.Split(line)
	if err != nil {
		return err
	}
	cmd, args, err := newRoot().Find(args)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestTheManualsCommandsParse(t *testing.T) {
	pages, err := filepath.Glob("../../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("there is no manual: %v", err)
	}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range manualInvocation.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\\\n", " "), -1) {
			if err := parseExample(line[1]); err != nil {
				t.Errorf("%s: fnpipe %s: %v", page, line[1], err)
			}
		}
	}
}
