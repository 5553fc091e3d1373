package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locklab/locklab/internal/catalog"
	"github.com/locklab/locklab/internal/exit"
	"github.com/locklab/locklab/internal/render"
)

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "diff VERSION [VERSION]",
		Short:   "Show what a version changes from the one before it, or between two",
		Example: "  locklab diff v6\n  locklab diff v4 v6",
		Args:    cobra.RangeArgs(1, 2),

		ValidArgsFunction: completeVersions(2),
		RunE: func(_ *cobra.Command, names []string) error {
			versions, err := catalog.FindAll(names)
			if err != nil {
				return err
			}
			if len(versions) == 1 {
				if versions = versions[0].Route(); len(versions) == 1 {
					return fmt.Errorf("%s is the first version; name a second one to compare it with", versions[0].Name)
				}
			}
			var steps []string
			for i, to := range versions[1:] {
				diff, err := catalog.Diff(versions[i], to)
				if err != nil {
					return exit.Failed(err)
				}
				steps = append(steps, render.Diff(versions[i], to, diff))
			}
			return a.print(strings.Join(steps, "\n\n"))
		},
	}
}
