package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/lifecycle"
)

func (a *app) subscribeCommand() *cobra.Command {
	var (
		where   projectFlags
		output  formatFlag
		source  string
		filters []string
		remove  bool
	)
	cmd := &cobra.Command{
		Use:   "subscribe",
		Short: "Send a Knative broker's events to a function",
		Long: `Record in func.yaml that a function wants a broker's events, and print its subscriptions.
An event must match every filter of one subscription. The next deploy makes a Trigger for
each subscription, and removes those of the ones that are gone.`,
		Example: `  fnpipe subscribe --filter type=order.created
  fnpipe subscribe --source shop --filter type=order.paid --filter region=eu
  fnpipe subscribe --filter type=order.created --remove`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			p, err := where.open()
			if err != nil {
				return err
			}
			subscription := funcyaml.Subscription{Source: source, Filters: map[string]string{}}
			for _, filter := range filters {
				name, value, ok := strings.Cut(filter, "=")
				if _, repeated := subscription.Filters[name]; repeated {
					return fmt.Errorf("--filter gives %s twice, and no event has both values; subscribe once for each", name)
				} else if !ok {
					return fmt.Errorf("--filter must be ATTRIBUTE=VALUE, not %q", filter)
				}
				subscription.Filters[name] = value
			}
			change := lifecycle.Subscribe
			if remove {
				change = lifecycle.Unsubscribe
			}
			if err := change(p, subscription); err != nil {
				return err
			}
			a.console.Printf(`"fnpipe deploy" brings this to the cluster`)
			rows := [][]string{{"BROKER", "FILTERS"}}
			for _, s := range p.Deploy.Subscriptions {
				rows = append(rows, []string{s.Source, cmp.Or(pairs(s.Filters), "-")})
			}
			return output.print(a.stdout, map[string]any{"subscriptions": append([]funcyaml.Subscription{}, p.Deploy.Subscriptions...)}, rows)
		},
	}
	where.register(cmd)
	output.register(cmd)
	cmd.Flags().StringVarP(&source, "source", "s", "default", "the `broker`, in the function's namespace")
	cmd.Flags().StringArrayVarP(&filters, "filter", "f", nil, "take only events with this `ATTRIBUTE=VALUE`")
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the subscription that has this broker and these filters")
	return cmd
}
