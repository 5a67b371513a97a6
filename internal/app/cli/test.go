package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/app/testrun"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/stopwatch"
)

type testFlags struct {
	planner       plannerFlags
	options       testrun.Options
	run, junit    string
	verbose, init bool
	// first and required are the inputs that --init takes from flags.
	first    testrun.Test
	required []string
}

func (a *app) testCommand() *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the tests of Compositions and kpt packages",
		Long: `Run the tests of Compositions and kpt packages, in parallel.

A folder is searched at any depth for *_test.yaml, xprin's *_xprin.yaml, and
Upbound's CompositionTests in test.yaml. Finding no test is an error.

With --init, the arguments are XR COMPOSITION [FUNCTIONS], and a first test of
what they compose is written to the working folder.`,
		Example: `  fnpipe test
  fnpipe test apis/ --run network -v
  fnpipe test --update
  fnpipe test --junit report.xml
  fnpipe test --init xr.yaml composition.yaml --xrd xrd.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error { return a.test(cmd.Context(), &f, args) },
	}
	f.planner.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.run, "run", "", "run only the tests whose names match this `REGEXP`")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "list the tests that pass too, with their warnings")
	flags.BoolVar(&f.options.Update, "update", false, "write the golden files")
	flags.StringVar(&f.junit, "junit", "", "write a report in JUnit's XML to `FILE`")
	flags.IntVar(&f.options.Parallel, "parallel", 0, "how many tests to run at once (default the number of cores)")
	flags.DurationVar(&f.options.Timeout, "timeout", time.Minute, "how long one pass of a Composition, or one hook, may take")
	flags.BoolVar(&f.init, "init", false, "write a first test for XR COMPOSITION [FUNCTIONS]")
	flags.StringVar(&f.first.XRD, "xrd", "", "with --init, the XRDs at `PATH`")
	flags.StringArrayVar(&f.first.CRDs, "crds", nil, "with --init, the CRDs at `PATH`")
	flags.StringArrayVar(&f.first.Credentials, "function-credentials", nil, "with --init, the Secrets of the steps' credentials, at `PATH`")
	flags.StringArrayVarP(&f.required, "required-resources", "e", nil, "with --init, the resources that functions may require, at `PATH`")
	for _, name := range []string{"run", "update", "junit"} {
		exclusiveFlags(cmd, "init", name)
	}
	return cmd
}

func (a *app) test(ctx context.Context, f *testFlags, args []string) (err error) {
	options := f.options
	options.Planning, options.Console, options.AllowHooks = &f.planner.Options, a.console, f.planner.AllowExec
	options.NewPlanner = f.planner.Planners(a.console)
	if home, err := os.UserHomeDir(); err == nil {
		options.XprinConfig = filepath.Join(home, ".config", "xprin.yaml")
	}
	switch {
	case options.Parallel < 0 || options.Timeout <= 0:
		return errors.New("--parallel and --timeout must be positive")
	case f.init:
		return a.initTest(ctx, f, options, args)
	case f.first.XRD != "" || len(f.first.CRDs)+len(f.first.Credentials)+len(f.required) > 0:
		return errors.New("--xrd, --crds, --function-credentials and --required-resources need --init; a test names its own inputs")
	case f.run != "":
		if options.Run, err = regexp.Compile(f.run); err != nil {
			return fmt.Errorf("--run: %w", err)
		}
	}
	if len(args) == 0 {
		args = []string{"."}
	}
	var files []testrun.File
	var failed, total int
	a.console.Busy("testing")
	var calls stopwatch.Watch
	err = testrun.Run(stopwatch.With(ctx, &calls), args, options, func(file testrun.File) error {
		failures, _ := file.Sum()
		files, failed, total = append(files, file), failed+failures, total+len(file.Results)
		a.console.Idle()
		_, err := fmt.Fprint(a.stdout, testReport(file, f.verbose))
		return err
	})
	if f.verbose && calls.Total() > 0 {
		a.console.Printf("the Compositions' function calls took %s", calls.Total().Round(time.Millisecond/10))
	}
	if err == nil && f.junit != "" {
		var report []byte
		if report, err = testrun.JUnit(files); err == nil {
			err = filetx.WriteFile(f.junit, report)
		}
	}
	if err == nil && failed > 0 {
		err = fmt.Errorf("%d of %s failed", failed, english.Count(total, "test"))
	}
	return err
}

func (a *app) initTest(ctx context.Context, f *testFlags, options testrun.Options, args []string) error {
	if len(args) < 2 || len(args) > 3 {
		return fmt.Errorf("--init takes XR COMPOSITION [FUNCTIONS], not %s", english.Count(len(args), "argument"))
	}
	if f.first.Composition = args[1]; len(args) > 2 {
		f.first.Functions = args[2]
	}
	for _, path := range f.required {
		f.first.Required = append(f.first.Required, path)
	}
	file, err := testrun.Init(ctx, args[0], f.first, options)
	if err == nil {
		a.console.Printf("wrote %s", console.Plain(file))
	}
	return err
}

// testReport tells of a file as go test tells of a package.
func testReport(file testrun.File, verbose bool) string {
	path := console.Plain(file.Path)
	if file.Foreign {
		return fmt.Sprintf("?     %s  [for another tool]\n", path)
	}
	var out strings.Builder
	for _, result := range file.Results {
		verdict := "PASS"
		if len(result.Failures) > 0 {
			verdict = "FAIL"
		}
		if verbose || verdict == "FAIL" {
			fmt.Fprintf(&out, "--- %s: %s (%.2fs)\n", verdict, console.Plain(result.Name), result.Duration.Seconds())
			for _, message := range slices.Concat(result.Failures, result.Notes) {
				fmt.Fprintf(&out, "    %s\n", strings.ReplaceAll(console.Plain(message), "\n", "\n    "))
			}
		}
		for _, golden := range result.Updated {
			fmt.Fprintf(&out, "wrote %s\n", console.Plain(golden))
		}
	}
	verdict := "ok"
	failed, took := file.Sum()
	if failed > 0 {
		verdict = "FAIL"
	}
	fmt.Fprintf(&out, "%-4s  %s  %.3fs\n", verdict, path, took.Seconds())
	return out.String()
}
