package cli

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/library"
)

// listedFunction is an entry in the output of "functions -o json".
type listedFunction struct {
	Function string            `json:"function"`
	Releases []string          `json:"releases"`
	Tags     []string          `json:"tags,omitempty"`
	Protocol string            `json:"protocol"`
	Executor string            `json:"executor"`
	Origin   string            `json:"origin"`
	Verified string            `json:"verified"`
	Digests  map[string]string `json:"digests,omitempty"`
	// Problem says why it cannot run.
	Problem string `json:"problem,omitempty"`
}

func (a *app) functionsCommand() *cobra.Command {
	var (
		configs configFlag
		output  string
	)
	cmd := &cobra.Command{
		Use:   "functions [ID...]",
		Short: "List the built-in, configured and installed functions",
		Long: `List the functions that can run here without an image: their releases, executor
and origin, and how they were verified. Installed programs are checked for alteration.`,
		Example: `  fnpipe functions
  fnpipe functions apply-setters -o json`,
		RunE: func(_ *cobra.Command, ids []string) error { return a.functions(configs, output, ids) },
	}
	configs.register(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "table", "print a `table|json`")
	completeFlag(cmd, "output", "table", "json")
	return cmd
}

func (a *app) functions(paths configFlag, output string, ids []string) error {
	if output != "table" && output != "json" {
		return fmt.Errorf("--output must be table or json, not %q", output)
	}
	configs, err := a.functionConfigs(paths, new(plannerFlags).prefix())
	if err != nil {
		return err
	}
	listed, err := listFunctions(configs, ids)
	if err != nil {
		return err
	}
	if output == "json" {
		return writeJSON(a.stdout, map[string]any{"functions": listed})
	}
	rows := [][]string{{"FUNCTION", "RELEASE", "PROTOCOL", "EXECUTOR", "VERIFIED", "ORIGIN"}}
	for _, f := range listed {
		release := strings.Join(f.Releases, ", ")
		if len(f.Releases) > 2 && f.Origin == builtIn {
			release = fmt.Sprintf("%s to %s (%d)", f.Releases[0], f.Releases[len(f.Releases)-1], len(f.Releases))
		} else if len(f.Tags) > 0 {
			release += " (" + strings.Join(f.Tags, ", ") + ")"
		}
		if f.Problem != "" {
			f.Verified, f.Origin = "CANNOT RUN", f.Problem
		}
		rows = append(rows, []string{f.Function, release, cmp.Or(f.Protocol, "-"), f.Executor, f.Verified, f.Origin})
	}
	return writeTable(a.stdout, rows)
}

const builtIn = "built in"

// listFunctions returns the functions with these IDs, or all of them.
func listFunctions(configs *functionconfig.Snapshot, ids []string) (listed []listedFunction, err error) {
	unwanted := func(id string) bool { return len(ids) > 0 && !slices.Contains(ids, id) }
	for _, f := range builtin.Functions() {
		listed = append(listed, listedFunction{Function: f.ID, Releases: f.Releases, Protocol: string(f.Protocol), Executor: "builtin", Origin: builtIn, Verified: "compiled in"})
	}
	for _, o := range configs.Objects() {
		listed = append(listed, configuredFunctions(o)...)
	}
	listed = slices.DeleteFunc(listed, func(f listedFunction) bool { return unwanted(f.Function) })
	entries, err := userLibrary().All()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !unwanted(entry.ID) {
			listed = append(listed, installedFunction(entry))
		}
	}
	for _, id := range ids {
		if !slices.ContainsFunc(listed, func(f listedFunction) bool { return f.Function == id }) {
			return nil, fmt.Errorf("%s is not built in, configured or installed", id)
		}
	}
	slices.SortStableFunc(listed, func(a, b listedFunction) int { return cmp.Compare(a.Function, b.Function) })
	return listed, nil
}

func configuredFunctions(o functionconfig.Object) (listed []listedFunction) {
	f := listedFunction{Function: o.ID(), Protocol: string(o.Protocol())}
	if spec := o.Spec.GoExecutor; spec != nil {
		f.Releases, f.Executor, f.Origin, f.Verified = spec.Tags, "builtin", o.String(), "compiled in"
		if stand, err := builtin.For(o); err != nil {
			f.Problem = err.Error()
		} else {
			f.Protocol = string(stand.Protocol)
		}
		listed = append(listed, f)
	}
	if spec := o.Spec.BinaryExecutor; spec != nil {
		f.Releases, f.Executor, f.Origin, f.Verified = spec.Tags, "binary", spec.Path+", by "+o.String(), "user's own"
		f.Protocol, f.Problem = string(o.Protocol()), ""
		if _, err := exec.LookPath(spec.Path); err != nil {
			f.Problem = fmt.Sprintf("%s: %v", o, err)
		}
		listed = append(listed, f)
	}
	return listed
}

func installedFunction(entry library.Entry) listedFunction {
	f := listedFunction{
		Function: entry.ID, Releases: []string{entry.Version}, Tags: entry.Tags, Protocol: entry.Protocol,
		Executor: "binary", Origin: entry.Source, Verified: verificationOf(entry), Digests: entry.Digests,
	}
	if err := entry.Check(); err != nil {
		f.Problem = err.Error()
	}
	return f
}

func verificationOf(entry library.Entry) string {
	switch entry.Verification {
	case v1alpha1.NotVerified:
		return "NOT VERIFIED"
	case v1alpha1.VerifiedBySignature:
		return "signed by " + entry.Signer
	default:
		return string(entry.Verification)
	}
}
