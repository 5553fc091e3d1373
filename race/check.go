package race

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locklab/locklab/race/history"
	"github.com/locklab/locklab/race/search"
	"github.com/locklab/locklab/race/sim"
	"github.com/locklab/locklab/race/trace"
	"github.com/locklab/locklab/race/verdict"
)

// A CheckOption changes what Check assumes of a lock or puts it through.
type CheckOption func(*Subject, *Search)

// WithFaults limits Check to the faults that the lock claims to survive. With
// no arguments it tries only the order of commands.
func WithFaults(faults ...history.Fault) CheckOption {
	return func(_ *Subject, s *Search) { s.Faults = faults }
}

// WithServers gives the constructor n clients rather than one.
func WithServers(n int) CheckOption {
	return func(subject *Subject, _ *Search) { subject.Servers = n }
}

// WithTTL sets the lease that the constructor is asked for and the faults are
// measured by. The default is 30 s.
func WithTTL(ttl time.Duration) CheckOption {
	return func(subject *Subject, _ *Search) { subject.TTL = ttl }
}

// WithReentry also tries a sale that takes its lock a second time.
func WithReentry() CheckOption {
	return func(_ *Subject, s *Search) { s.Nested = true }
}

// WithoutMemory promises that the lock remembers nothing of an attempt once it is
// over: no count of failures, and no circuit breaker. The search is then shorter,
// and on several servers it may not finish otherwise.
func WithoutMemory() CheckOption {
	return func(subject *Subject, _ *Search) { subject.Forgets = true }
}

// WithSearch changes any other setting, such as the budget.
func WithSearch(change func(*Search)) CheckOption {
	return func(_ *Subject, s *Search) { change(s) }
}

// checkSchedules takes a few seconds.
const checkSchedules = 10_000

// Check searches for a schedule in which the lock does harm, and fails the test
// with a short trace if there is one. By default it tries one fault of any kind,
// which only a lock with fencing tokens can survive.
//
// It also fails if the lock cannot be searched, and says why and where. If the
// budget ends first with no harm found, it logs that and the test goes on.
func Check(t testing.TB, newLock sim.Constructor, options ...CheckOption) Exploration {
	t.Helper()
	subject := Subject{Name: t.Name(), New: newLock, Servers: 1}
	s := DefaultSearch()
	s.Nested, s.Budget, s.Schedules = false, 0, checkSchedules
	for _, option := range options {
		option(&subject, &s)
	}

	found, err := Explore(t.Context(), subject, s)
	switch {
	case err != nil:
		t.Fatal(err)
	case found.Verdict == verdict.Harm:
		t.Errorf("%s\n\n%v\n\n%s", found.Summary(), trace.Short(found.History), found.scheduleOrWhyNot())
	case found.Unfit:
		t.Errorf("this lock cannot be searched: %s", found.Reason)
	default:
		t.Log(found.Summary())
	}
	return found
}

func (found Exploration) scheduleOrWhyNot() string {
	if found.Schedule == nil {
		return "There is no schedule to repeat it: " + found.Reason + "."
	}
	return "This schedule repeats it:\n\n" + found.Schedule.String()
}

// Summary states the verdict with its bounds.
func (found Exploration) Summary() string {
	if found.Verdict == verdict.Harm {
		return fmt.Sprintf("Harm found in schedule %d.", found.Schedules)
	}
	lines := []string{fmt.Sprintf("ok: no harm in any of the schedules below (%d were run).", found.Schedules)}
	if found.Verdict != verdict.OK {
		lines[0] = fmt.Sprintf("undecided after %d schedules: %s.", found.Schedules, found.Reason)
	}
	for _, space := range found.Finished {
		lines = append(lines, "  finished:    "+space)
	}
	for _, space := range found.Unfinished {
		lines = append(lines, "  unfinished:  "+space)
	}
	limits := fmt.Sprintf("Limits: the first %d steps of a run are chosen. %s", search.MaxDepth, search.TimingModel)
	return strings.Join(slices.Concat(lines, []string{fmt.Sprintf("Kinds of fault: %v", found.Faults), limits}), "\n")
}
