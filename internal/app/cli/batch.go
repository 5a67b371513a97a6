package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/findings"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/selection"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
)

// batchFlags are those of a command that takes any number of packages.
type batchFlags struct {
	selection selectionFlags
	reports   reportFlags
}

func (f *batchFlags) register(cmd *cobra.Command) {
	f.selection.register(cmd)
	f.reports.register(cmd)
	cmd.Long += "\n\nIt takes several folders, and DIR/... for every root package below one.\nThey run in parallel, and one that fails stops no other."
}

// many goes by the arguments and not by what they match, so that a script always gets one form of output.
func (f *batchFlags) many(args []string) bool {
	return len(args) > 1 || f.selection.since != "" || slices.ContainsFunc(args, isPattern)
}

func isPattern(arg string) bool {
	_, is := selection.CutPattern(arg)
	return is
}

// batch is one command's work on its packages.
type batch struct {
	command string
	flags   *batchFlags
	// options is nil for a command that runs no function.
	options *frontend.Options
	// start, unless it is nil, makes what all packages need.
	start func() error
	// work is called for several packages at once.
	work func(context.Context, *packageRun) error
	// wholeOutput holds standard output back until every package has passed.
	wholeOutput bool
	// quiet prints nothing of a package that passes and has nothing to say.
	quiet bool
	// finish, unless it is nil, takes all packages before the summary.
	finish func([]*packageRun) error
}

// packageRun is the work on one package. Among many, its app prints to buffers.
type packageRun struct {
	*app
	dir    string
	shared *frontend.Batch
	// live is the command's own console, for what cannot wait.
	live frontend.Console
	// findings is nil unless somebody will read them.
	findings *frontend.Findings

	// The work sets these.
	verdict verdict
	steps   []frontend.PlannedStep

	err      error
	duration time.Duration
	log, out bytes.Buffer
}

// runBatch runs a command on the packages that the arguments name, and writes its reports.
func (a *app) runBatch(ctx context.Context, b batch, args []string) error {
	if err := b.flags.reports.prepare(); err != nil {
		return err
	}
	var runs []*packageRun
	dirs, err := b.flags.selection.paths(ctx, args)
	if err == nil && b.start != nil {
		err = b.start()
	}
	if err == nil {
		runs, err = a.runPackages(ctx, b, dirs, b.flags.many(args))
	}
	if !b.flags.reports.wanted() {
		return err
	}
	var packages []findings.Package
	for _, run := range runs {
		packages = append(packages, run.outcome())
	}
	// A report must not say "passed" of a command that has failed, nor must an earlier one stay.
	if err != nil && !slices.ContainsFunc(runs, func(run *packageRun) bool { return run.err != nil }) {
		packages = append(packages, findings.Package{Path: ".", Status: findings.Failed, Findings: findings.FromError("", err)})
	}
	return errors.Join(err, a.publish(&b.flags.reports, b.command, packages))
}

func (a *app) runPackages(ctx context.Context, b batch, dirs []string, many bool) (runs []*packageRun, err error) {
	var shared *frontend.Batch
	if b.options != nil {
		shared = b.options.NewBatch(a.console)
		defer shared.Close()
	}
	for _, dir := range dirs {
		run := &packageRun{app: a, dir: dir, shared: shared, live: a.console}
		if b.flags.reports.wanted() {
			run.findings = &frontend.Findings{Dir: dir}
		}
		if many {
			run.app = &app{stdout: &run.out, console: a.console.Like(&run.log), colour: a.colour, truncate: a.truncate, folder: dir}
		}
		runs = append(runs, run)
	}
	if !many {
		runs[0].do(ctx, b)
		return runs, errors.Join(runs[0].err, b.finishWith(runs))
	}
	if shared != nil {
		if err := shared.Check(); err != nil {
			return nil, err
		}
	}
	err = errors.Join(a.runInParallel(ctx, b, runs), b.finishWith(runs))
	if cause := context.Cause(ctx); cause != nil {
		a.console.Printf("%s", summary(runs))
		return runs, cause
	}
	return runs, errors.Join(err, a.summarize(b, runs))
}

func (b batch) finishWith(runs []*packageRun) error {
	if b.finish == nil {
		return nil
	}
	return b.finish(runs)
}

// runInParallel prints each package as soon as those before it are printed, so the output does not depend on timing.
func (a *app) runInParallel(ctx context.Context, b batch, runs []*packageRun) (printErr error) {
	var (
		mu           sync.Mutex
		done         = make([]bool, len(runs))
		count, shown int
	)
	_ = parallel.Each(len(runs), func(i int) error {
		runs[i].do(ctx, b)
		mu.Lock()
		defer mu.Unlock()
		for done[i], count = true, count+1; shown < len(runs) && done[shown]; shown++ {
			if err := a.printPackage(b, runs[shown]); printErr == nil {
				printErr = err
			}
		}
		a.console.Progress("packages", count, len(runs))
		return nil
	})
	a.console.Idle()
	return printErr
}

func (p *packageRun) do(ctx context.Context, b batch) {
	start := time.Now()
	if p.err = context.Cause(ctx); p.err == nil {
		p.err = b.work(ctx, p)
	}
	p.duration = time.Since(start)
	if _, isStale := errors.AsType[staleError](p.err); p.err == nil || isStale {
		return
	}
	p.verdict = failed
	if errors.Is(p.err, errInterrupted) {
		p.verdict = interrupted
	}
	p.findings.Fail(p.err)
}

func (p *packageRun) outcome() findings.Package {
	outcome := findings.Package{Path: p.dir, Status: findings.Failed, Findings: p.findings.List, Duration: p.duration}
	if p.err == nil {
		outcome.Status = findings.Passed
	} else if p.verdict == stale {
		outcome.Status = findings.Stale
	}
	return outcome
}

// notes are the package's own, whose warnings are findings too.
func (p *packageRun) notes() frontend.Notes {
	notes := p.app.notes()
	notes.Findings = p.findings
	return notes
}

// staleError is the failure of --check, which counts the files.
type staleError int

func (e staleError) Error() string {
	return fmt.Sprintf("%s would change", english.Count(int(e), "file"))
}
