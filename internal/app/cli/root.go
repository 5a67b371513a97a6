// Package cli is fnpipe's command line. Its commands parse, call the library and print.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/base/tracing"
)

// app is what every command shares.
type app struct {
	stdin  io.Reader
	stdout io.Writer
	// console is standard error.
	console  *console.Console
	truncate bool
	verbose  bool
	// colour says that standard output shows colours.
	colour bool
	// folder is set in the app of one package among many. The names of its files start with it.
	folder string
}

var errInterrupted = errors.New("interrupted")

// Main runs the command line, and returns its exit code.
func Main() int {
	builtin.Init()
	klog.SetLogger(logr.Discard()) // client-go logs errors that it also returns
	a := &app{stdin: os.Stdin, stdout: os.Stdout, console: console.New(os.Stderr), colour: console.WantsColour(os.Stdout)}
	ctx, stop := untilInterrupted()
	defer stop()
	root := a.rootCommand(os.Args[1:]...)
	err := a.traced(ctx, root.ExecuteContext)
	a.console.Idle()
	if errors.Is(err, errDiffers) {
		return 1
	} else if err != nil {
		a.console.Printf("%s %s", a.console.Paint(console.Red, "error:"), console.Plain(err.Error()))
		return failureCode(root)
	}
	return 0
}

// traced runs a command within a span, if OpenTelemetry's variables name a collector.
func (a *app) traced(ctx context.Context, run func(context.Context) error) error {
	flush := tracing.Export("fnpipe", func(err error) { a.console.Warnf("%v", err) })
	defer flush()
	ctx, end := tracing.Start(tracing.Continue(ctx, os.Getenv("TRACEPARENT")), tracing.Internal, "fnpipe")
	err := run(ctx)
	end(err)
	return err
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

// rootCommand may leave out the commands that the arguments cannot reach.
func (a *app) rootCommand(args ...string) *cobra.Command {
	root := &cobra.Command{
		Use:           "fnpipe",
		Short:         "Run kpt packages and Crossplane Compositions, with no Docker and without damaging a file",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.console)
	root.SetFlagErrorFunc(seeHelp)
	root.PersistentFlags().BoolVar(&a.truncate, "truncate-output", true, "shorten what a passing function reports")

	// Declaring every command's flags takes as long as rendering a small package.
	quick := map[string]func() *cobra.Command{"render": a.renderCommand, "eval": a.evalCommand, "compose": a.composeCommand, "validate": a.validateCommand}
	if len(args) > 0 && quick[args[0]] != nil {
		root.AddCommand(quick[args[0]]())
	} else {
		a.addCommands(root)
	}
	explainArguments(root)
	return root
}

func (a *app) addCommands(root *cobra.Command) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Run kpt packages", a.renderCommand(), a.evalCommand(), a.sourceCommand(), a.sinkCommand(), a.fnCommand())
	group("Run Crossplane Compositions", a.composeCommand(), a.diffCommand(), a.serveCommand(), a.traceCommand(), a.rolloutCommand(), a.rbacCommand())
	group("Choose what runs", a.planCommand(), a.lockCommand(), a.migrateCommand(), a.cacheCommand())
	group("Test packages and Compositions", a.testCommand(), a.validateCommand())
	group("Write a function", a.createCommand(), a.templatesCommand(), a.repositoryCommand(), a.configCommand(), a.runCommand(), a.invokeCommand(), a.buildCommand())
	group("Deploy a function", a.deployCommand(), a.listCommand(), a.describeCommand(), a.logsCommand(), a.deleteCommand(), a.subscribeCommand(), a.remoteCommand())
	group("Manage functions", a.installCommand(), a.functionsCommand(), a.docCommand(), a.uninstallCommand())
	group("Set up", a.doctorCommand(), a.versionCommand())
	root.SetCompletionCommandGroupID("Set up")
	root.SetHelpCommandGroupID("Set up")
	group("Work with an agent", a.mcpCommand())
	a.keepFuncHabits(root)
}
