package redislock

import (
	"sync/atomic"
	"time"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/redislock/internal/store"
)

// While its turn lasts, a Locker passes a lock from caller to caller without a
// word to Redis. A turn is long enough that handing over to the next Locker is
// a small part of it, and short enough that nobody notices the wait.
const (
	shortestTurn   = 4 * time.Millisecond
	turnRoundTrips = 20
	// overtime is how many times longer it may last for callers who were waiting
	// when it began. One left out would wait for every other Locker again.
	overtime    = 2
	longestTurn = 100 * time.Millisecond
)

// An encore is the start of a turn, in which a caller who unlocks and at once locks
// again keeps the lock. It is far shorter than a turn, since it serves one caller:
// not much longer than the two round trips that a hand-off takes.
const (
	shortestEncore   = 500 * time.Microsecond
	encoreRoundTrips = 3
)

// A claim is a Locker's standing with Redis for one turn at one lock: first a
// place in the queue, and then the lock.
type claim struct {
	id string
	// onRecord means that, by the answers so far, Redis may have a record of it.
	onRecord bool
	// asking is a request whose outcome has not been taken in, and answer is the
	// last one's that was.
	asking    *store.Call
	answer    store.Outcome
	releasing *store.Call
	woken     chan store.HandOff

	// usableUntil is set while the claim holds the lock.
	usableUntil time.Time
	turnBegan   time.Time
	// contested means that it was handed over with others still waiting.
	contested bool
	issued    int64 // the highest given to a caller
	lease     atomic.Pointer[lock.Lease]
}

// newClaim needs l.mu. Each claim must be seen through, or Close will wait for it.
func (l *Locker) newClaim() *claim {
	l.claims.Add(1)
	return &claim{id: l.store.NewClaim()}
}

// wakeUps needs locker.mu. Most claims never wait, so it makes the channel late.
func (c *claim) wakeUps() chan store.HandOff {
	if c.woken == nil {
		c.woken = make(chan store.HandOff, 1)
	}
	return c.woken
}

// wake needs locker.mu.
func (c *claim) wake(handOff store.HandOff) {
	select {
	case c.wakeUps() <- handOff:
	default:
	}
}

// takeAnswer needs the request to be done.
func (c *claim) takeAnswer() {
	c.answer, c.asking, c.usableUntil = c.asking.Outcome, nil, time.Time{}
	if c.answer.Err == nil {
		c.onRecord = c.answer.OK || c.answer.Queued
	} else if !c.answer.Unapplied {
		c.onRecord = true
	}
}

func (c *claim) beginTurn(ttl time.Duration) {
	c.turnBegan, c.usableUntil = time.Now(), c.answer.Sent.Add(ttl/2)
}

// turnCovers reports whether the lock may pass straight to the next caller.
func (c *claim) turnCovers(next *follower) bool {
	length := shortestTurn + turnRoundTrips*c.answer.RoundTrip
	if !next.since.After(c.turnBegan) {
		length *= overtime
	}
	return time.Since(c.turnBegan) < min(length, longestTurn)
}

func (c *claim) inEncore() bool {
	length := max(shortestEncore, encoreRoundTrips*c.answer.RoundTrip)
	return c.contested && time.Since(c.turnBegan) < min(length, longestTurn)
}

// usable reports whether the claim holds the lock, with time to renew it.
func (c *claim) usable() bool { return time.Now().Before(c.usableUntil) }

// nextToken counts up from Redis's, which is the time in microseconds. Callers
// take longer than that to pass a lock on, so the clock stays ahead.
func (c *claim) nextToken() int64 {
	c.issued = max(c.answer.Token, c.issued+1)
	return c.issued
}
