package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/format"
	"github.com/fnpipe/fnpipe/project"
)

// projectFlags say which function's project a command works on.
type projectFlags struct{ path string }

func (f *projectFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.path, "path", "p", ".", "the function's `folder`")
	cobra.CheckErr(cmd.MarkFlagDirname("path"))
}

func (f *projectFlags) open() (*project.Project, error) {
	p, err := project.Open(f.path)
	if errors.Is(err, project.ErrNoProject) {
		err = fmt.Errorf(`%w; name a function's folder with --path, or make one with "fnpipe create"`, err)
	}
	return p, err
}

// formatFlag is -o, for a command that prints a table or its data.
type formatFlag string

func (f *formatFlag) register(cmd *cobra.Command) {
	*f = "table"
	cmd.Flags().VarP(f, "output", "o", "print a `table|json|yaml`")
	completeFlag(cmd, "output", "table", "json", "yaml")
}

func (f *formatFlag) String() string { return string(*f) }
func (f *formatFlag) Type() string   { return "string" }

func (f *formatFlag) Set(text string) error {
	if text != "table" && text != "json" && text != "yaml" {
		return errors.New("it must be table, json or yaml")
	}
	*f = formatFlag(text)
	return nil
}

// print writes value as JSON or YAML, or else the rows.
func (f *formatFlag) print(w io.Writer, value any, rows [][]string) error {
	switch *f {
	case "json":
		return writeJSON(w, value)
	case "yaml":
		text, err := format.Encode(value)
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
	return writeTable(w, rows)
}
