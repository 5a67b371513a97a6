// Package cli is fnpipe's command line. Its commands parse, call the library and print.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/console"
)

// app is what every command shares.
type app struct {
	stdin  io.Reader
	stdout io.Writer
	// console is standard error.
	console  *console.Console
	truncate bool
}

var errInterrupted = errors.New("interrupted")

// Main runs the command line, and returns its exit code.
func Main() int {
	tuneCollector()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, console: console.New(os.Stderr)}
	ctx, stop := untilInterrupted()
	defer stop()
	err := a.traced(ctx, a.rootCommand().ExecuteContext)
	a.console.Idle()
	if err != nil {
		a.console.Printf("%s %s", a.console.Paint(console.Red, "error:"), console.Plain(err.Error()))
		return 1
	}
	return 0
}

// untilInterrupted ends the context at the first signal, and lets a second one end the process.
func untilInterrupted() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
		signal.Stop(signals)
	}()
	return ctx, func() { cancel(nil) }
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "fnpipe",
		Short:         "Run kpt packages and Crossplane Compositions, with no Docker and without damaging a file",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.console)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
	})
	root.PersistentFlags().BoolVar(&a.truncate, "truncate-output", true, "shorten what a passing function reports")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Run kpt packages", a.renderCommand(), a.evalCommand(), a.sourceCommand(), a.sinkCommand())
	group("Run Crossplane Compositions", a.composeCommand(), a.serveCommand(), a.traceCommand())
	group("Choose what runs", a.planCommand(), a.lockCommand(), a.migrateCommand(), a.cacheCommand())
	group("Write a function", a.createCommand(), a.templatesCommand(), a.configCommand(), a.runCommand(), a.invokeCommand(), a.buildCommand())
	group("Deploy a function", a.deployCommand(), a.listCommand(), a.describeCommand(), a.logsCommand(), a.deleteCommand(), a.subscribeCommand(), a.remoteCommand())
	group("Manage functions", a.installCommand(), a.functionsCommand(), a.uninstallCommand())
	group("Set up", a.doctorCommand())
	root.SetCompletionCommandGroupID("Set up")
	root.SetHelpCommandGroupID("Set up")
	group("Work with an agent", a.mcpCommand())
	return root
}

// version is set by the linker in a release build.
var version string

func currentVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func completeDirs(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeFlag makes the shell offer these values for a flag that cmd has.
func completeFlag(cmd *cobra.Command, name string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func dirArgument(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
