package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

type invokeFlags struct {
	project  projectFlags
	message  messageFlags
	cluster  clusterFlags
	target   string
	insecure bool
	timeout  time.Duration
}

func (a *app) invokeCommand() *cobra.Command {
	var f invokeFlags
	cmd := &cobra.Command{
		Use:   "invoke [flags] [-- [KIND] KEY=VALUE...]",
		Short: "Send a request, an event, a package or an XR to a function",
		Long: `Send one message to a function, and print its reply. No file is changed.

  http, cloudevent   --data or --file is the body
  krm                --file is a package, or a file of resources
  composition        --file is a composite resource, or a RunFunctionRequest

An HTTP or CloudEvents function is the one that "fnpipe run" has started, or else the
deployed one. A krm or composition function is built and started if need be, and the
arguments after "--" become the data of its config, a ConfigMap.`,
		Example: `  fnpipe invoke --data '{"name":"Ada"}'
  fnpipe invoke --target remote -f cloudevent --type order.paid -e region=eu
  fnpipe invoke -p audit --file deploy -- owner=payments
  fnpipe invoke --file example/xr.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q; the project's folder goes after -p, and the function's arguments after \"--\"", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.message.arguments = args
			return a.invoke(cmd.Context(), &f)
		},
	}
	f.project.register(cmd)
	f.message.register(cmd)
	f.cluster.register(cmd)
	f.cluster.registerRunner(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.target, "target", "t", "", "send it to the `local|remote|URL` function")
	flags.BoolVarP(&f.insecure, "insecure", "i", false, "accept any certificate from an https URL")
	flags.DurationVar(&f.timeout, "timeout", function.DefaultTimeout, "how long to wait for the reply")
	completeFlag(cmd, "target", "local", "remote")
	return cmd
}

func (a *app) invoke(ctx context.Context, f *invokeFlags) error {
	p, err := f.project.open()
	var kind funcyaml.Kind
	if err == nil {
		kind = p.Kind()
	} else if !errors.Is(err, project.ErrNoProject) || !f.namesURL() {
		return err
	}
	if f.namesURL() && kind != funcyaml.CloudEvent {
		kind = funcyaml.HTTP // or whatever the URL's scheme says
	}
	message, err := f.message.read(ctx, a.stdin, kind)
	if err != nil {
		return err
	}
	target, err := a.invokeTarget(ctx, f, p)
	if err != nil {
		return err
	}
	defer target.Close()
	if target.Outdated {
		a.console.Warnf(`%s has changed since it was started, so this reply is from its old code; start it again, or use "fnpipe run --watch"`, p.Name)
	}
	if f.insecure && target.Transport == nil {
		target.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("there was no reply within the --timeout of %s", f.timeout))
	defer cancel()
	reply, err := target.Invoke(ctx, message)
	if reply != nil {
		err = errors.Join(err, a.printReply(reply))
	}
	return err
}

func (f *invokeFlags) namesURL() bool {
	return f.target != "" && f.target != "local" && f.target != "remote"
}

func (a *app) invokeTarget(ctx context.Context, f *invokeFlags, p *project.Project) (*project.Target, error) {
	if f.namesURL() {
		target, err := project.TargetAt(ctx, f.target)
		if err != nil {
			err = fmt.Errorf("--target: %w", err)
		}
		return target, err
	}
	if f.target != "remote" {
		target, err := p.Local(ctx, project.RunOptions{Log: a.console})
		if !errors.Is(err, project.ErrNotRunning) {
			return target, err
		}
		if f.target == "local" || p.Deploy.Namespace == "" {
			return nil, fmt.Errorf(`%w; start it with "fnpipe run", or name another with --target`, err)
		}
		a.console.Printf("%s is not running on this machine, so the deployed one is invoked", p.Name)
	}
	return lifecycle.Locate(ctx, f.cluster.place().Of(p), p.Name)
}

// printReply puts the body on standard output, and what else came on standard error.
func (a *app) printReply(reply *project.Reply) error {
	if log := strings.TrimSpace(reply.Log); log != "" {
		a.console.Printf("%s", console.Plain(log))
	}
	if a.verbose && reply.Status != 0 {
		var head strings.Builder
		_ = reply.Header.Write(&head) // a Builder takes all
		a.console.Printf("%d %s\n%s", reply.Status, http.StatusText(reply.Status), console.Plain(strings.TrimSpace(strings.ReplaceAll(head.String(), "\r", ""))))
	}
	if h := reply.Header; h.Get("Ce-Type") != "" {
		a.console.Printf("%s", console.Plain(fmt.Sprintf("event %s of type %s from %s", h.Get("Ce-Id"), h.Get("Ce-Type"), h.Get("Ce-Source"))))
	} else if location := h.Get("Location"); len(reply.Body) == 0 && reply.Status != 0 && reply.Status < http.StatusBadRequest || location != "" {
		a.console.Printf("%d %s", reply.Status, console.Plain(cmp.Or(location, http.StatusText(reply.Status))))
	}
	body := reply.Body
	if console.IsTerminal(a.stdout) && len(body) > 0 {
		body = []byte(console.Plain(strings.TrimRight(string(body), "\r\n")) + "\n")
	}
	_, err := a.stdout.Write(body)
	return err
}
