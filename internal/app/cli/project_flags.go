package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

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
