package cli

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/locklab/locklab/factory"
	"github.com/locklab/locklab/internal/catalog"
	"github.com/locklab/locklab/internal/exit"
	"github.com/locklab/locklab/internal/live"
	"github.com/locklab/locklab/internal/live/node"
	"github.com/locklab/locklab/internal/progress"
	"github.com/locklab/locklab/internal/render"
	"github.com/locklab/locklab/race"
	"github.com/locklab/locklab/shop/shophttp"
)

func (a *app) liveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "live VERSION|--lock URL",
		Short: "Run the sale on real processes, with real faults",
		Example: `  locklab live v2
  locklab live v8 --redis real --front nginx --nodes 3 --fault freeze
  locklab live v6 --hold
  locklab live --lock zookeeper://127.0.0.1:2181`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeVersions(1),
	}
	o := live.DefaultOptions
	flags := cmd.Flags()
	flags.IntVar(&o.Stock, "stock", o.Stock, fmt.Sprintf("units in stock, at most %d", race.MaxStock))
	flags.IntVar(&o.Buyers, "buyers", o.Buyers, fmt.Sprintf("buyers to send, at most %d", race.MaxBuyers))
	flags.IntVar(&o.AtOnce, "at-once", o.AtOnce, fmt.Sprintf("buyers in the shop at a time, at most %d", live.MaxAtOnce))
	flags.IntVar(&o.Nodes, "nodes", o.Nodes, fmt.Sprintf("shop processes, at most %d", live.MaxNodes))
	flags.DurationVar(&o.Lease, "lease", o.Lease, fmt.Sprintf("length of a lease; %v with --lock", live.URLLease))
	flags.StringVar(&o.LockURL, "lock", "", "URL of a lock on your own Redis, MySQL or ZooKeeper, in place of a version")
	flags.StringVar(&o.Redis, "redis", o.Redis, "embedded, real (starts redis-server) or the URL of your own")
	flags.StringVar(&o.Front, "front", o.Front, "embedded or nginx")
	flags.StringVar((*string)(&o.Fault), "fault", "", fmt.Sprintf("one of %v, struck while the lock is held", live.Faults))
	flags.BoolVar(&o.Hold, "hold", false, "send no buyers: print the shop's URL, and the tally at Ctrl-C")
	a.addJSONFlag(cmd)
	completeFlag(cmd, "redis", live.Embedded, live.Real)
	completeFlag(cmd, "front", live.Embedded, live.Nginx)
	completeFlag(cmd, "fault", live.Faults...)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if o.Version, err = liveVersion(args, o.LockURL); err != nil {
			return err
		}
		if o.Hold && (flags.Changed("buyers") || flags.Changed("at-once")) {
			return errors.New("--hold sends no buyers, so it takes no --buyers or --at-once")
		}
		if o.LockURL != "" && !flags.Changed("lease") {
			o.Lease = live.URLLease
		}
		if err := o.Validate(); err != nil {
			return asFlagError(err)
		}
		return a.live(cmd.Context(), o)
	}
	return cmd
}

func liveVersion(args []string, lockURL string) (catalog.Version, error) {
	switch {
	case (len(args) == 0) == (lockURL == ""):
		return catalog.Version{}, errors.New("name either a version, such as v2, or a --lock URL")
	case lockURL != "":
		return catalog.Version{}, nil
	case strings.ContainsAny(args[0], ":@"):
		// Find would repeat it, password and all.
		return catalog.Version{}, errors.New("a URL goes after --lock or --redis")
	default:
		return catalog.Find(args[0])
	}
}

func (a *app) live(ctx context.Context, options live.Options) error {
	// These too must leave time to remove keys from the reader's server.
	running, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	showProgress, endProgress := progress.Start(a.stderr, "%d buyers answered")
	result, err := live.Run(running, options, live.Watcher{Progress: showProgress, Open: func(shopURL string) {
		if options.Hold {
			a.announce(shopURL)
		}
	}})
	endProgress()
	if ctx.Err() != nil && errors.Is(err, live.ErrCleanUp) {
		fmt.Fprintln(a.stderr, "locklab:", err) // after Ctrl-C, nothing else would print it
	}
	switch {
	case errors.Is(err, factory.ErrBadURL):
		return err
	case result.Verdict == "":
		return exit.Failed(err)
	case a.json:
		return errors.Join(printJSON(a, result), exit.Failed(err))
	default:
		return errors.Join(a.print(render.Live(result)), exit.Failed(err))
	}
}

// announce keeps out of the way of JSON.
func (a *app) announce(shopURL string) {
	out := a.stdout
	if a.json {
		out = a.stderr
	}
	fmt.Fprintf(out, "The shop is open at %s (Ctrl-C prints the tally). Try:\n", shopURL)
	fmt.Fprintf(out, "  curl -X POST %s\n  wrk -c 32 -d 5s %[1]s\n  curl %s\n\n", shopURL+shophttp.BuyPath, shopURL+shophttp.StockPath)
}

func (a *app) liveNodeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    node.Command,
		Short:  "Be one shop node of locklab live",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return exit.Failed(node.Serve(cmd.Context(), cmd.InOrStdin(), a.stdout))
		},
	}
}
