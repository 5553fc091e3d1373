// Package race runs concurrent buyers against a lock and reports the harm done.
//
// It takes a constructor, so a lesson, a piece of homework and somebody else's
// library all run alike: on real go-redis clients and miniredis, in virtual time.
package race

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/race/history"
	"github.com/locklab/locklab/race/scenario"
	"github.com/locklab/locklab/race/schedule"
	"github.com/locklab/locklab/race/sim"
	"github.com/locklab/locklab/race/verdict"
)

// A Subject is a lock to test.
type Subject struct {
	Name string
	// New is called once for each shop node.
	New sim.Constructor
	// Servers is how many Redis servers New needs: 0 for a lock that uses none.
	Servers int
	// OneNode marks a lock that is only ever deployed in a single process.
	OneNode bool
	// SharedKey marks a lock whose key is also written by waiters, or outlives a
	// release. A trace then shows who is inside the lock, and not whose the key is.
	SharedKey bool
	// Forgets promises that the lock remembers nothing of an attempt or a visit
	// once it is over. An exhaustive search then has far fewer states to go through.
	Forgets bool
	// TTL is the lease that New is asked for. The default is lock.DefaultTTL.
	TTL time.Duration
}

// Options size a run.
type Options struct {
	Stock, Buyers, Nodes int
	Seed                 uint64
}

// DefaultOptions are those of `locklab compare`.
var DefaultOptions = Options{Stock: schedule.NewFile().Stock, Buyers: 200, Nodes: schedule.NewFile().Nodes, Seed: 1}

// The largest run.
const (
	MaxStock  = schedule.MaxStock
	MaxBuyers = 20_000
	MaxNodes  = 64
)

// cast is how many buyers a story with a fault needs.
const cast = 3

// Validate names the first option that is out of range.
func (o Options) Validate() error {
	return cmp.Or(
		checkRange("stock", o.Stock, 0, MaxStock),
		checkRange("buyers", o.Buyers, 1, MaxBuyers),
		checkRange("nodes", o.Nodes, 1, MaxNodes),
	)
}

func checkRange(name string, value, least, most int) error {
	if value < least || value > most {
		return fmt.Errorf("%s must be between %d and %d, not %d", name, least, most, value)
	}
	return nil
}

// A Result is one lock's showing in one run.
type Result struct {
	Version  string          `json:"version"`
	Scenario string          `json:"scenario"`
	Verdict  verdict.Verdict `json:"verdict"`
	verdict.Counts
	VirtualSeconds float64 `json:"virtual_seconds"`
	// Reason explains a verdict of n/a or undecided, or a buyer turned away.
	Reason string `json:"reason,omitempty"`

	History *history.History `json:"-"`
	// Steps are the scheduler's choices. Taking them again repeats the run.
	Steps []sim.Step `json:"-"`
}

// Run puts a lock through a scenario. The same arguments give the same result.
func Run(ctx context.Context, subject Subject, story scenario.Scenario, options Options) (Result, error) {
	if err := options.Validate(); err != nil {
		return Result{}, err
	}
	if !story.Crowd {
		options.Buyers = min(options.Buyers, cast)
	}
	config, err := subject.config(options, story.Nested)
	if err != nil {
		return Result{}, err
	}
	performance, err := schedule.Play(ctx, config, story.Script(config.Setup))
	if err != nil {
		return Result{}, fmt.Errorf("%s in %s: %w", subject.Name, story.Name, err)
	}

	result := resultOf(subject, story.Name, performance)
	if missed := story.Missed(result.History); missed != "" && result.Verdict == verdict.OK {
		result.Verdict, result.Reason = verdict.NotApplicable, missed
	}
	return result, nil
}

func (s Subject) config(options Options, nested bool) (sim.Config, error) {
	if s.New == nil {
		return sim.Config{}, errors.New("race: the subject has no constructor")
	}
	setup := history.Setup{
		Buyers: options.Buyers, Nodes: options.Nodes, Stock: options.Stock,
		Servers: s.Servers, TTL: cmp.Or(s.TTL, lock.DefaultTTL), Nested: nested, SharedKey: s.SharedKey,
	}
	if s.OneNode {
		setup.Nodes = 1
	}
	return sim.Config{Setup: setup, New: s.New, Seed: options.Seed, Forgets: s.Forgets}, lock.CheckTTL(setup.TTL)
}

func resultOf(subject Subject, story string, performance schedule.Performance) Result {
	h := performance.History
	report := verdict.Judge(h)
	result := Result{
		Version: subject.Name, Scenario: story, Verdict: report.Verdict, Counts: report.Counts,
		VirtualSeconds: h.Elapsed.Round(time.Millisecond).Seconds(), Reason: h.Cut,
		History: h, Steps: performance.Steps,
	}
	if i := h.Find(history.Event.IsUnserved); i >= 0 && result.Reason == "" {
		e := h.Events[i]
		result.Reason = fmt.Sprintf("buyer %v %s: %s", e.Buyer, e.Outcome, e.Err)
	}
	return result
}
