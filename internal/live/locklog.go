package live

import (
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/locklab/locklab/internal/live/node"
	"github.com/locklab/locklab/lock"
)

// A lockLog is what the nodes saw of the lock. It shows the two harms that
// buyers are not told of.
type lockLog struct {
	mu sync.Mutex
	// waits each ended with the lock, and are in the order of their ends.
	waits []span
	// releases are found by the moment that their buyer got the lock.
	releases map[int64]node.Event
}

type span struct{ from, to time.Time }

func (s span) length() time.Duration { return s.to.Sub(s.from) }

func (s span) overlaps(other span) bool { return s.from.Before(other.to) && other.from.Before(s.to) }

func (l *lockLog) add(event node.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch event.Kind {
	case node.Acquired:
		l.waits = slices.Insert(l.waits, l.firstEntryAfter(event.At), span{event.Since, event.At})
	case node.Released:
		if l.releases == nil {
			l.releases = map[int64]node.Event{}
		}
		l.releases[event.Since.UnixNano()] = event
	}
}

// firstEntryAfter is an index of waits, or their number if there is none.
func (l *lockLog) firstEntryAfter(moment time.Time) int {
	return sort.Search(len(l.waits), func(i int) bool { return l.waits[i].to.After(moment) })
}

// wrongDeletes counts the holders whose release removed a key after a later buyer
// had got the lock. Their own key was gone by then, so it was someone else's.
func (l *lockLog) wrongDeletes() (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, release := range l.releases {
		if !release.Deleted.IsZero() && l.wasSucceeded(release) {
			count++
		}
	}
	return count
}

// wasSucceeded passes over a buyer who came and went on the holder's own key, as
// one with the same id can.
func (l *lockLog) wasSucceeded(holder node.Event) bool {
	for _, wait := range l.waits[l.firstEntryAfter(holder.Since):] {
		if !wait.to.Before(holder.Deleted) {
			break
		}
		later, released := l.releases[wait.to.UnixNano()]
		if !released || !later.Deleted.IsZero() || later.Began.After(holder.At) {
			return true
		}
	}
	return false
}

// holdsOver lists those that lasted longer than limit.
func (l *lockLog) holdsOver(limit time.Duration) (holds []span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, release := range l.releases {
		if hold := (span{release.Since, release.At}); hold.length() > limit {
			holds = append(holds, hold)
		}
	}
	return holds
}

// stalled counts the buyers who waited through a lease in which nobody got the
// lock, and which none of the excuses touched.
func (l *lockLog) stalled(lease time.Duration, excuses []span) (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Whoever has been waiting since before this has sat through such a lease.
	var latestLull, previousEntry time.Time
	for _, wait := range l.waits {
		leaseAgo := wait.to.Add(-lock.Validity(lease))
		if previousEntry.Before(leaseAgo) && !slices.ContainsFunc(excuses, span{previousEntry, wait.to}.overlaps) {
			latestLull = leaseAgo
		}
		if wait.from.Before(latestLull) {
			count++
		}
		previousEntry = wait.to
	}
	return count
}
