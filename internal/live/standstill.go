package live

import (
	"fmt"
	"slices"
	"time"
)

// A machine can be busy or suspended for as long as a lease. The waiting that
// comes of that is not the lock's doing, so a run looks out for it.

// A standstills is the times when this process did not run. It belongs to the
// goroutine that follows the run.
type standstills struct {
	lastSeen time.Time
	found    []span
}

// noticeable is the shortest delay that could cost a holder its lease, which a
// watchdog lets run down by a third.
func (o Options) noticeable() time.Duration { return o.Lease / 2 }

// quietFor is how long nobody has been served while this process was running. It
// must be called often.
func (c *cluster) quietFor() time.Duration {
	s, now := &c.standstills, time.Now()
	if gap := (span{s.lastSeen, now}); !s.lastSeen.IsZero() && gap.length() > c.noticeable() {
		s.found = append(s.found, gap)
	}
	s.lastSeen = now

	quiet := c.tally.Count().Quiet
	if len(s.found) > 0 {
		return min(quiet, now.Sub(s.found[len(s.found)-1].to))
	}
	return quiet
}

// delays are the standstills, and the long sales that the fault does not explain.
func (c *cluster) delays(fault span) []span {
	return append(slices.DeleteFunc(c.lockLog.holdsOver(c.noticeable()), fault.overlaps), c.standstills.found...)
}

func describeDelays(delays []span) string {
	var longest time.Duration
	for _, delay := range delays {
		longest = max(longest, delay.length())
	}
	return fmt.Sprintf("the machine held the shop up for %.1f s, which may have done the harm; a longer --lease rides that out", longest.Seconds())
}
