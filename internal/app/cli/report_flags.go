package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/findings"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
)

// reportFlags say where a command's findings go, besides the terminal.
type reportFlags struct{ files []string }

func (f *reportFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.files, "report", nil, "write the findings to `FILE`, which ends in .json, .sarif or, for JUnit, .xml (repeatable)")
}

// prepare finds what would keep a report from being written before anything runs.
func (f *reportFlags) prepare() error {
	for _, name := range f.files {
		_, err := findings.FormatOf(name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(name), 0o777)
		}
		if err != nil {
			return fmt.Errorf("--report: %w", err)
		}
	}
	return nil
}

func onGitHubActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// wanted reports whether anybody will read the findings.
func (f *reportFlags) wanted() bool { return len(f.files) > 0 || onGitHubActions() }

// publish writes the reports and, on GitHub Actions, prints annotations. It is for a run that has failed too.
func (a *app) publish(f *reportFlags, command string, packages []findings.Package) error {
	report := findings.Report{Command: command, Version: currentVersion(), Packages: packages}
	if onGitHubActions() {
		for _, line := range report.Annotations() {
			a.console.Printf("%s", line) // the runner reads both streams, and standard output may have resources
		}
	}
	var errs []error
	for _, name := range f.files {
		errs = append(errs, writeReport(name, report))
	}
	return errors.Join(errs...)
}

func writeReport(name string, report findings.Report) error {
	encode, err := findings.FormatOf(name)
	if err != nil {
		return err
	}
	text, err := encode(report)
	if err != nil {
		return err
	}
	return filetx.WriteFile(name, text)
}
