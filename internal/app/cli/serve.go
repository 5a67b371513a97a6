package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/base/fair"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/image/modulecache"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/run/worker"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/plan"
)

type serveFlags struct {
	address, certsDir string
	insecure          bool
	maxMessage        int
	registry          frontend.Registry
	allowNetwork      bool
	workerMemory      worker.Budget
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve FUNCTION",
		Short: "Serve a composition builtin over gRPC, as Crossplane expects of a function",
		Long: `Serve a composition builtin over gRPC, as Crossplane expects of a function.

FUNCTION is an ID, ID@TAG, or the image that the builtin stands in for.`,
		Example: `  fnpipe serve function-go-templating --insecure
  fnpipe serve function-patch-and-transform@v0.8.2 --tls-certs-dir /tls/server`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(builtinIDs(function.ProtocolComposition), cobra.ShellCompDirectiveNoFileComp),
		RunE:              func(cmd *cobra.Command, args []string) error { return a.serve(cmd.Context(), &f, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.address, "address", "", "listen at `HOST:PORT` or unix:PATH (default :9443, or 127.0.0.1:9443 with --insecure)")
	flags.StringVar(&f.certsDir, "tls-certs-dir", "", "`folder` of tls.crt, tls.key and the clients' ca.crt (default $TLS_SERVER_CERTS_DIR)")
	flags.BoolVar(&f.insecure, "insecure", false, "serve without TLS, on loopback only")
	flags.BoolVar(&f.allowNetwork, "allow-network", false, "let a KCL input name a git repository or a URL")
	flags.Var(&f.workerMemory, "worker-memory", worker.BudgetUsage)
	(*registryFlags)(&f.registry).register(cmd)
	registerMessageSize(cmd, &f.maxMessage)
	return cmd
}

func (a *app) serve(ctx context.Context, f *serveFlags, name string) error {
	client, err := f.registry.Client()
	if err != nil {
		return err
	}
	modules := modulecache.ForServer(modulecache.DefaultDir(), client)
	modules.AllowNetwork = f.allowNetwork
	worker.Shared().SetBudget(f.workerMemory, nil)
	choice, err := chooseBuiltin(ctx, &builtin.Executor{Modules: modules, Isolate: true}, name)
	if err != nil {
		return err
	}
	if dir := os.Getenv("FUNCTION_KCL_DEFAULT_SOURCE"); dir != "" && choice.Offer.Modules != nil {
		choice.Step.Origin = defaultSource(dir)
	}
	fn, err := choice.Composition(ctx)
	if err != nil {
		return err
	}
	address, config, err := f.endpoint()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, address.Network, address.Address)
	if err != nil {
		return err
	}
	a.console.Printf("serving %s %s at %s", choice.Step.Label(), choice.Version(), listener.Addr())
	logging := function.CompositionFunc(func(ctx context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		ctx = fair.WithTenant(ctx, object.Identify(req.GetObserved().GetComposite().GetResource()).Namespace)
		return fn.RunFunction(frontend.WithStepLog(ctx, a.console), req)
	})
	return xfnrpc.Serve(ctx, listener, logging, config, f.maxMessage)
}

// defaultSource lets every call read one folder, and run that or a file in it.
func defaultSource(path string) *function.Origin {
	dir := paths.Folder(path)
	return &function.Origin{Dir: dir, Root: dir, Program: path}
}

// endpoint returns where to listen, and the TLS configuration unless there is to be none.
func (f *serveFlags) endpoint() (xfnrpc.Address, *tls.Config, error) {
	if f.insecure {
		address, err := xfnrpc.ParseTarget(cmp.Or(f.address, "127.0.0.1:9443"))
		if err == nil && !address.IsLoopback() {
			err = fmt.Errorf("--insecure serves only on loopback, and %s is not; use 127.0.0.1, or --tls-certs-dir", f.address)
		}
		return address, nil, err
	}
	dir := cmp.Or(f.certsDir, os.Getenv("TLS_SERVER_CERTS_DIR"))
	if dir == "" {
		return xfnrpc.Address{}, nil, errors.New("give --tls-certs-dir for mutual TLS, or --insecure to serve on loopback without it")
	}
	address, addressErr := xfnrpc.ParseTarget(cmp.Or(f.address, ":9443"))
	config, err := xfnrpc.MutualTLS(dir)
	return address, config, errors.Join(addressErr, err)
}

func chooseBuiltin(ctx context.Context, builtins *builtin.Executor, name string) (plan.Choice, error) {
	ref, err := function.ByImage(name, "", "")
	if !strings.Contains(name, "/") {
		id, tag, _ := strings.Cut(strings.Replace(name, ":", "@", 1), "@")
		ref, err = function.ByID(id, tag)
	}
	if err != nil {
		return plan.Choice{}, err
	}
	planner := plan.Planner{Executors: []executor.Executor{builtins}}
	choices, err := planner.Plan(ctx, []plan.Step{{Function: ref, Protocol: function.ProtocolComposition}})
	if err == nil && choices[0].Offer.Protocol() != function.ProtocolComposition {
		err = fmt.Errorf("%s is a KRM function", ref.ID)
	}
	if err != nil {
		return plan.Choice{}, fmt.Errorf("%w\nthe composition builtins are %s", err, strings.Join(builtinIDs(function.ProtocolComposition), ", "))
	}
	return choices[0], nil
}
