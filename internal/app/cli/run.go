package cli

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

type runFlags struct {
	project                projectFlags
	build                  buildFlags
	options                project.RunOptions
	engine, building       string
	startTimeout           time.Duration
	watch, container, json bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run a function on this machine",
		Long: `Build a function with this machine's tools and run it on loopback, until interrupted.
Its URL is printed once it is ready, and "fnpipe invoke" finds it.

A composition function serves gRPC without TLS. A krm function is no server: it reads
a ResourceList from standard input, prints one and exits.

With --container it builds the image, as "fnpipe build" does, and runs that.`,
		Example: `  fnpipe run
  fnpipe run --watch -e LEVEL=debug --address :3000
  fnpipe run --container
  fnpipe source deploy | fnpipe run -p audit`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// As in func, only the host builder runs a function with no container.
			f.container = f.container || f.build.builder != "" && f.build.builder != "host"
			for _, name := range []string{"builder-image", "base-image", "image", "registry", "registry-insecure", "platform", "force-build", "engine"} {
				if cmd.Flags().Changed(name) && !f.container {
					return errors.New("--" + name + " is for an image, and so needs --container")
				}
			}
			return a.run(cmd.Context(), &f)
		},
	}
	f.project.register(cmd)
	f.build.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Address, "address", "", "listen on `HOST:PORT` (default: 127.0.0.1, and 8080 or a free port)")
	flags.StringArrayVarP(&f.options.Env, "env", "e", nil, "set a variable, as `NAME[=VALUE]`, or drop one of func.yaml, as NAME-")
	flags.BoolVarP(&f.watch, "watch", "w", false, "start it again whenever a file changes")
	flags.BoolVar(&f.container, "container", false, "run the function's image in a container engine")
	flags.StringVar(&f.engine, "engine", "", "the container `engine`: docker, podman or nerdctl (default: the first that works)")
	flags.StringVar(&f.building, "build", "", "`auto|true|false`: true installs the dependencies afresh, and false runs a container's last image")
	flags.Lookup("build").NoOptDefVal = "true"
	flags.DurationVar(&f.startTimeout, "start-timeout", 0, "wait this long until it is ready (default: func.yaml's, or 1m)")
	flags.BoolVar(&f.json, "json", false, "print the address as JSON")
	completeFlag(cmd, "engine", "docker", "podman", "nerdctl")
	return cmd
}

func (a *app) run(ctx context.Context, f *runFlags) error {
	p, err := f.project.open()
	if err != nil {
		return err
	}
	building, err := parseBuild(f.building)
	if err != nil {
		return err
	}
	options := f.options
	options.Log, options.Refresh, options.StartTimeout = a.console, building != nil && *building, f.startTimeout
	if f.container {
		build, err := a.buildOptions(&f.build, p, false)
		if err != nil {
			return err
		}
		build.Force, build.Reuse = build.Force || options.Refresh, building != nil && !*building
		options.Host = lifecycle.Container(f.engine, build)
	}
	switch {
	case p.Kind() == funcyaml.KRM && (f.watch || f.json || options.Address != ""):
		return errors.New("--watch, --json and --address are for a server, but a krm function reads its input and exits")
	case p.Kind() == funcyaml.KRM && console.IsTerminal(a.stdin):
		return errors.New(`a krm function reads a ResourceList: pipe one in from "fnpipe source DIR", or use "fnpipe invoke --file DIR"`)
	case p.Kind() == funcyaml.KRM:
		return p.Filter(ctx, options, a.stdin, a.stdout)
	case f.watch:
		return p.Watch(ctx, options, func(instance *project.Instance, err error) {
			if err == nil {
				err = a.announce(p, instance, f.json)
			}
			if err != nil {
				a.console.Errorf("%v\nwaiting for a change", err)
			}
		})
	}
	instance, err := p.Start(ctx, options)
	if err != nil {
		return err
	}
	defer instance.Stop()
	defer context.AfterFunc(ctx, instance.Stop)()
	if err := a.announce(p, instance, f.json); err != nil {
		return err
	}
	return instance.Wait()
}

func (a *app) announce(p *project.Project, instance *project.Instance, asJSON bool) error {
	host, port, _ := net.SplitHostPort(instance.Address)
	if !net.ParseIP(host).IsLoopback() {
		a.console.Warnf("other machines can reach %s", instance.Address)
	}
	a.console.Printf("%s is ready; Ctrl-C stops it", p.Name)
	if asJSON {
		return writeJSON(a.stdout, map[string]string{"url": instance.URL, "address": instance.Address, "host": host, "port": port})
	}
	return writeTable(a.stdout, [][]string{{instance.URL}})
}
