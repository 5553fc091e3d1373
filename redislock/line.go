package redislock

import (
	"container/list"
	"context"
	"time"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/redislock/internal/store"
)

// A line is one Locker's callers of one name. Only the one at the front deals
// with Redis, so a crowd in a process costs the server no more than one caller.
type line struct {
	locker    *Locker
	name, key string

	// claim belongs to the caller at the front, who needs locker.mu only to
	// replace it.
	claim *claim
	// behind has a *follower for each of the others. It needs locker.mu.
	behind list.List
	// vacant means that the claim is about to be given back. It needs locker.mu.
	vacant bool
}

type follower struct {
	since   time.Time
	atFront chan struct{}
	called  bool // needs locker.mu
}

// A succession says whether the next caller inherits the claim as it stands.
type succession func(next *follower) bool

func always(*follower) bool { return true }
func never(*follower) bool  { return false }

// join returns once the caller is at the front of the name's line.
func (l *Locker) join(ctx context.Context, name string, verb store.Verb) (*line, error) {
	key := l.store.Prefix + name
	l.mu.Lock()
	ln, found := l.lines[key]
	switch {
	case l.closed():
		l.mu.Unlock()
		return nil, ErrClosed
	case !found:
		ln = &line{locker: l, name: name, key: key, claim: l.newClaim()}
		l.lines[key] = ln
		l.mu.Unlock()
		return ln, nil
	case verb == store.Try:
		l.mu.Unlock()
		return nil, ErrHeld
	case ln.vacant:
		ln.vacant = false
		l.mu.Unlock()
		return ln, nil
	}
	f := &follower{since: time.Now(), atFront: make(chan struct{})}
	place := ln.behind.PushBack(f)
	l.mu.Unlock()

	// Close needs no case here: it empties the line from the front.
	select {
	case <-f.atFront:
		return ln, nil
	case <-ctx.Done():
		ln.dropOut(ctx, place)
		return nil, lock.Interrupted(ctx)
	}
}

func (ln *line) dropOut(ctx context.Context, place *list.Element) {
	ln.locker.mu.Lock()
	f := ln.behind.Remove(place).(*follower)
	called := f.called
	ln.locker.mu.Unlock()
	if called {
		<-f.atFront
		ln.leave(ctx, always)
	}
}

// vacate is leave for a line with nobody behind, except that a caller who comes
// before the release has gone out takes the claim over.
//
// It is for a lock that was handed over with others waiting, when a TryLock would
// be refused either way. A program that locks once may exit as soon as Unlock
// returns, so a Locker's first such release is not left to the background.
func (ln *line) vacate(ctx context.Context) (vacated bool) {
	l := ln.locker
	l.mu.Lock()
	defer l.mu.Unlock()
	first := !l.mayVacate
	if l.mayVacate = true; first || ln.behind.Len() > 0 {
		return false
	}
	ln.vacant = true
	go func() {
		l.mu.Lock()
		stillVacant := ln.vacant
		ln.vacant = false
		l.mu.Unlock()
		if stillVacant {
			ln.leave(ctx, never)
		}
	}()
	return true
}

// callNext takes the next caller out of the line, and gives the line a new claim
// unless that caller inherits the old. If there is nobody, it ends the line.
func (ln *line) callNext(inherits succession) *follower {
	l := ln.locker
	l.mu.Lock()
	defer l.mu.Unlock()
	if ln.behind.Len() == 0 {
		delete(l.lines, ln.key)
		return nil
	}
	next := ln.behind.Remove(ln.behind.Front()).(*follower)
	if next.called = true; !inherits(next) {
		ln.claim = l.newClaim()
	}
	return next
}

// wake passes on a hand-off. One that finds an older message unread is dropped,
// since either makes the claim ask.
func (l *Locker) wake(handOff store.HandOff) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ln, found := l.lines[handOff.Key]; found && ln.claim.id == handOff.Claim {
		ln.claim.wake(handOff)
	}
}

// wakeAll has every waiting claim ask again.
func (l *Locker) wakeAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, ln := range l.lines {
		if ln.claim.lease.Load() == nil {
			ln.claim.wake(store.HandOff{})
		}
	}
}
