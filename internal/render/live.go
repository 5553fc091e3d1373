package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/locklab/locklab/internal/live"
	"github.com/locklab/locklab/race/verdict"
)

// Live shows a live run.
func Live(r live.Result) string {
	s := r.Setup
	heading := []string{
		bold.Render(fmt.Sprintf("%s, live: stock %d, buyers %d, shop nodes %d", r.Version, s.Stock, s.Buyers, s.Nodes)),
		fmt.Sprintf("Redis: %s. Front: %s. Lease: %g s.", s.Redis, s.Front, s.LeaseSeconds),
	}
	if s.LockServers > 0 {
		heading[1] += fmt.Sprintf(" Lock servers: %d.", s.LockServers)
	}
	if r.Fault != nil && r.Fault.Story != "" {
		heading = append(heading, warning.Render("Fault, while the first buyer held the lock: "+r.Fault.Story+"."))
	}

	parts := []string{wrap(strings.Join(heading, "\n")), liveCounts(r)}
	if speed := r.Speed; speed.Seconds > 0 {
		parts = append(parts, fmt.Sprintf(
			"Speed, which varies from run to run: %.0f buyers a second for %.1f s\n"+
				"A buyer's wait: median %.1f ms, 99th percentile %.1f ms, slowest %.1f ms",
			speed.BuyersPerSecond, speed.Seconds, speed.MedianMS, speed.P99MS, speed.SlowestMS))
	}
	ending := verdictLine(r.Result)
	if r.Reason != "" && r.Verdict != verdict.NotApplicable {
		ending += "\nNote: " + r.Reason + "."
	}
	return strings.Join(append(parts, wrap(ending)), "\n\n")
}

func liveCounts(r live.Result) string {
	headings := []string{"sold", "left", "sold out", "unknown", "failed"}
	counts := []int{r.Sold, r.StockLeft, r.SoldOut, r.Unknown, r.Failed}
	for _, kind := range verdict.Kinds {
		headings, counts = append(headings, strings.ReplaceAll(string(kind), "_", " ")), append(counts, r.Of(kind))
	}
	var row []string
	for _, count := range counts {
		row = append(row, strconv.Itoa(count))
	}
	if strings.HasSuffix(r.Version, "://") {
		row[slices.Index(headings, "wrong deletes")] = "not counted"
	}
	return newTable(headings...).Row(row...).StyleFunc(func(_, column int) lipgloss.Style {
		return spaced(plain.Align(lipgloss.Right), column, 2)
	}).String()
}
