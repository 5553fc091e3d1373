package live

import (
	"testing"
	"time"

	"github.com/locklab/locklab/internal/live/node"
)

func ms(n int64) time.Time { return time.UnixMilli(n) }

func got(since, at int64) node.Event {
	return node.Event{Kind: node.Acquired, Since: ms(since), At: ms(at)}
}

func left(since, at int64) node.Event {
	return node.Event{Kind: node.Released, Since: ms(since), Began: ms(at), At: ms(at)}
}

func deleted(since, at int64) node.Event {
	event := left(since, at)
	event.Deleted = ms(at)
	return event
}

func TestLockLog(t *testing.T) {
	twoSitOutALease := []node.Event{got(0, 1), got(2, 1100), got(900, 1110), got(3, 1120)}
	for name, c := range map[string]struct {
		events                []node.Event
		excuses               []span
		wrongDeletes, stalled int
	}{
		"one after the other": {
			events: []node.Event{got(0, 1), deleted(1, 5), got(0, 6), deleted(6, 9)},
		},
		"a late DEL, with the nodes' news out of order": {
			events:       []node.Event{got(0, 6), got(0, 1), deleted(1, 7), left(6, 9)},
			wrongDeletes: 1,
		},
		"a buyer comes and goes on the holder's key": {
			events: []node.Event{got(0, 1), got(0, 2), left(2, 5), deleted(1, 7)},
		},
		"a long wait while others are served": {
			events: []node.Event{got(0, 600), got(0, 1200), got(0, 1800)},
		},
		"an empty shop": {
			events: []node.Event{got(0, 1), got(5000, 5001)},
		},
		"two sit out a lease, and a third comes late": {events: twoSitOutALease, stalled: 2},
		"the same while the machine stood still":      {events: twoSitOutALease, excuses: []span{{ms(5), ms(900)}}},
		"the same after a fault is long over": {
			events: twoSitOutALease, excuses: []span{{ms(-900), ms(0)}}, stalled: 2,
		},
	} {
		var log lockLog
		for _, e := range c.events {
			log.add(e)
		}
		if wrong, stalled := log.wrongDeletes(), log.stalled(time.Second, c.excuses); wrong != c.wrongDeletes || stalled != c.stalled {
			t.Errorf("%s: %d wrong deletes and %d stalled", name, wrong, stalled)
		}
	}
}
