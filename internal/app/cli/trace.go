package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/internal/app/xrtree"
	"github.com/fnpipe/fnpipe/internal/kube"
)

type traceFlags struct {
	request xrtree.Request
	cluster kube.Options
	output  formatFlag
	timeout time.Duration
}

func (a *app) traceCommand() *cobra.Command {
	var f traceFlags
	cmd := &cobra.Command{
		Use:   "trace KIND/NAME",
		Short: "Draw what a composite resource in a cluster composes and observes",
		Long: `Draw the tree of a composite resource, an Object or a collection, with the conditions
of each resource. KIND is a kind, a plural or a short name, with .GROUP if need be.`,
		Example: `  fnpipe trace backup/nightly -n shop
  fnpipe trace backups.example.org/nightly -o json`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.trace(cmd.Context(), f, strings.Join(args, "/"))
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.request.Namespace, "namespace", "n", "", "the resource's `namespace` (default: the kubeconfig's)")
	flags.IntVar(&f.request.MaxMembers, "max-members", 100, "show this many members of each collection, or 0 for all")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "give up after this long")
	registerKubeconfig(cmd, &f.cluster.Kubeconfig, &f.cluster.Context)
	f.output.register(cmd)
	return cmd
}

func (a *app) trace(ctx context.Context, f traceFlags, subject string) error {
	f.request.Kind, f.request.Name, _ = strings.Cut(subject, "/")
	switch {
	case f.request.Kind == "" || f.request.Name == "" || strings.Contains(f.request.Name, "/"):
		return fmt.Errorf("%q is not KIND/NAME", subject)
	case f.request.MaxMembers < 0:
		return errors.New("--max-members cannot be negative")
	}
	client, err := kube.New(f.cluster)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("no answer within the --timeout of %s", f.timeout))
	defer cancel()
	root, err := xrtree.Read(ctx, client, f.request)
	if err != nil {
		return err
	}
	if f.output.name != "table" {
		return f.output.print(a.stdout, root, nil)
	}
	return writeTree(a.stdout, root.Rows())
}

func writeTree(w io.Writer, rows []xrtree.Row) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	heading := xrtree.Row{Name: "NAME", Resource: "RESOURCE", Synced: "SYNCED", Ready: "READY", Status: "STATUS"}
	for _, row := range append([]xrtree.Row{heading}, rows...) {
		cells := []string{row.Name, row.Resource, row.Synced, row.Ready, row.Status}
		for i, cell := range cells {
			cells[i] = oneLine(cell)
		}
		fmt.Fprintln(table, row.Branch+strings.Join(cells, "\t"))
	}
	err := table.Flush()
	for line := range strings.Lines(text.String()) {
		if err == nil {
			_, err = fmt.Fprintln(w, strings.TrimRight(line, " \n"))
		}
	}
	return err
}
