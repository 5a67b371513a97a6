package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/run/process"
)

// stopGrace is how long a function has to stop before it is killed.
const stopGrace = 5 * time.Second

// RunOptions say how a function is run. The zero value runs it on this machine, on loopback.
type RunOptions struct {
	// Address is HOST:PORT, HOST or :PORT, and port 0 is any. The default is 127.0.0.1
	// and, if it is free, port 8080, or 9443 for a composition function.
	Address string
	// Env overrides run.envs, with NAME=VALUE, NAME for a local variable, or NAME- to drop one.
	Env []string
	// Log takes the output of the tools and of the function, perhaps at the same time. It may be nil.
	Log io.Writer
	// StartTimeout, unless it is zero, replaces run.startTimeout.
	StartTimeout time.Duration
	// Refresh installs the dependencies again, at the newest releases that the manifests allow.
	Refresh bool
	// Offline keeps the language's tools off the network.
	Offline bool
	// Host replaces this machine's own tools, as with a container.
	Host Host
}

// Host builds a function and returns the way to run it. It takes options that are resolved:
// Address is IP:PORT, or empty for a KRM function, and Env has all variables as NAME=VALUE.
type Host func(ctx context.Context, p *Project, options RunOptions) (Program, error)

// Program runs a function until it exits or ctx ends, and leaves no process behind.
type Program func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error

// Filter builds a KRM function and runs it once, from one ResourceList to another.
func (p *Project) Filter(ctx context.Context, options RunOptions, in io.Reader, out io.Writer) error {
	if p.Kind() != funcyaml.KRM {
		return fmt.Errorf("%s is a server, not a krm function", p.Name)
	}
	options.Address = ""
	program, err := p.prepare(ctx, options)
	if err != nil {
		return err
	}
	if err = program(ctx, in, out, options.log()); err != nil {
		err = cmp.Or(context.Cause(ctx), fmt.Errorf("%s failed: %w", p.Name, err))
	}
	return err
}

func (o RunOptions) log() io.Writer { return cmp.Or(o.Log, io.Discard) }

func (p *Project) prepare(ctx context.Context, options RunOptions) (Program, error) {
	options, err := p.resolveOptions(options)
	if err != nil {
		return nil, err
	}
	if options.Host != nil {
		return options.Host(ctx, p, options)
	}
	command, err := p.hostCommand(ctx, options)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
		cmd := command(ctx)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		if err := process.RunGracefully(cmd, stopGrace); !errors.Is(err, exec.ErrWaitDelay) {
			return err
		}
		return nil
	}, nil
}

// hostCommand builds the function with this machine's tools.
func (p *Project) hostCommand(ctx context.Context, options RunOptions) (func(context.Context) *exec.Cmd, error) {
	tools, err := toolchain.For(p.Runtime)
	if err != nil {
		return nil, err
	}
	source := toolchain.Source{Dir: p.Dir, File: &p.File, Offline: options.Offline, Log: options.Log}
	if source.Files, err = p.Files(); err != nil {
		return nil, err
	}
	if source.Env, err = p.BuildEnv(); err != nil {
		return nil, err
	}
	if source.Refresh = options.Refresh; source.Refresh {
		if err := toolchain.Forget(source); err != nil {
			return nil, err
		}
	}
	built, err := tools.Host(ctx, source, options.Address)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("cannot build %s: %w", p.Name, err))
	}
	return func(ctx context.Context) *exec.Cmd {
		cmd := process.Command(ctx, built.Args[0], built.Args[1:]...)
		cmd.Dir = built.Dir
		cmd.Env = slices.Concat(cmd.Environ(), options.Env, built.Env)
		return cmd
	}, nil
}

// LocalEnv returns run.envs as NAME=VALUE, and tells the log of what only a cluster can give.
func (p *Project) LocalEnv(log io.Writer) ([]string, error) {
	options, err := p.resolveOptions(RunOptions{Log: log})
	return options.Env, err
}

// resolveOptions fills in Log and Env, and logs what only a cluster can give.
func (p *Project) resolveOptions(options RunOptions) (RunOptions, error) {
	options.Log = options.log()
	var env []string
	overridden := map[string]bool{}
	for _, text := range options.Env {
		name, _, hasValue := strings.Cut(text, "=")
		switch value, set := os.LookupEnv(name); {
		case name == "":
			return options, errors.New("a variable needs a name, as in NAME=VALUE")
		case hasValue:
			env = append(env, text)
		case strings.HasSuffix(name, "-"):
			name = name[:len(name)-1]
		case set:
			env = append(env, name+"="+value)
		default:
			return options, fmt.Errorf("the variable %s is not set; give it as %s=VALUE", name, name)
		}
		overridden[name] = true
	}
	for i, e := range p.Run.Envs {
		switch value, err := resolve(e.Value); {
		case overridden[e.Name]:
		case err != nil:
			return options, fmt.Errorf("%s: run.envs[%d]: %w", funcyaml.FileName, i, err)
		case value.Source == funcyaml.Literal:
			env = append(env, e.Name+"="+value.Text)
		default:
			fmt.Fprintf(options.Log, "note: %s is only set in a cluster\n", cmp.Or(e.Name, e.Value))
		}
	}
	if len(p.Run.Volumes) > 0 {
		fmt.Fprintln(options.Log, "note: volumes are only mounted in a cluster")
	}
	if p.Run.Kafka != nil {
		fmt.Fprintln(options.Log, "note: run.kafka has no effect, and cannot be deployed; the function takes its events over HTTP")
	}
	options.Env = env
	return options, nil
}
