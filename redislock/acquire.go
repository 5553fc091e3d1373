package redislock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/lock/once"
	"github.com/locklab/locklab/redislock/internal/store"
)

func (l *Locker) take(ctx context.Context, name string, verb store.Verb) (*lock.Lease, error) {
	if err := lock.CheckName(name); err != nil {
		return nil, err
	}
	if l.closed() {
		return nil, ErrClosed
	}
	if lease, nested, err := lock.Reenter(ctx, lock.Scope{Locker: l, Name: name}); nested {
		return lease, err
	}
	if ctx.Err() != nil {
		return nil, lock.Interrupted(ctx)
	}

	began := time.Now()
	ln, err := l.join(ctx, name, verb)
	if err != nil {
		return nil, err
	}
	if err := ln.win(ctx, verb, began); err != nil {
		return nil, err
	}
	return ln.grant(ctx, time.Now())
}

// win returns nil once the line's claim is usable. Otherwise, and if a hook
// panics, the caller has left the line.
func (ln *line) win(ctx context.Context, verb store.Verb, began time.Time) (err error) {
	won := false
	defer func() {
		switch {
		case won:
		case ctx.Err() != nil:
			ln.leave(ctx, always) // the next caller can have its place
		case errors.Is(err, ErrNotReplicated), errors.Is(err, ErrTooSlow):
			_ = ln.release(ctx, never) // now, or a retry would find it held
		default:
			ln.leave(ctx, never)
		}
	}()
	if verb == store.Try {
		err = ln.ask(ctx, store.Try)
	} else {
		err = ln.wait(ctx)
	}
	if err == nil {
		ln.locker.hooks.Acquired(ln.name, time.Since(began))
		won = true
	}
	return err
}

// wait returns nil once the line's claim is usable.
func (ln *line) wait(ctx context.Context) error {
	var outage error
	for !ln.claim.usable() {
		err := ln.ask(ctx, store.Wait)
		switch {
		case err == nil, errors.Is(err, ErrClosed):
			return err
		case ctx.Err() != nil:
			return errors.Join(lock.Interrupted(ctx), outage)
		case errors.Is(err, ErrHeld):
			outage = nil
			ln.awaitHandOff(ctx)
		case errors.Is(err, ErrTooSlow):
			outage = err
			ln.startOver(ctx)
			lock.Pause(ctx)
		case isOutage(err) && ln.locker.store.Reached():
			outage = err
			ln.locker.hooks.Retrying(ln.name, err)
			lock.Pause(ctx)
		default:
			return err
		}
	}
	return nil
}

func isOutage(err error) bool {
	return once.Transient(err) && !errors.Is(err, ErrForeignKey) && !errors.Is(err, ErrNotReplicated)
}

// ask puts the claim to Redis, or takes over the request that is already out.
func (ln *line) ask(ctx context.Context, verb store.Verb) error {
	l, c := ln.locker, ln.claim
	switch {
	case l.closed():
		return ErrClosed
	case ctx.Err() != nil:
		return lock.Interrupted(ctx)
	case c.asking == nil:
		l.store.Post(ctx, ln.prepareToAsk(verb))
	}
	select {
	case <-c.asking.Done():
	case <-ctx.Done():
		return lock.Interrupted(ctx)
	case <-l.store.Closed():
		return ErrClosed
	}

	c.takeAnswer()
	switch {
	case c.answer.Err != nil:
		return fmt.Errorf("redislock: locking %q: %w", ln.name, c.answer.Err)
	case !c.answer.OK:
		return ErrHeld
	}
	if c.beginTurn(l.store.TTL); !c.usable() {
		return ErrTooSlow
	}
	return nil
}

func (ln *line) prepareToAsk(verb store.Verb) *store.Call {
	c := ln.claim
	c.asking = &store.Call{Verb: verb, Key: ln.key, Claim: c.id}
	return c.asking
}

// awaitHandOff returns when it is time to ask again. Asking keeps the place, and
// makes up for a message that was lost. It also takes up a lock that was handed
// over, which until then is kept only for as long as a place.
func (ln *line) awaitHandOff(ctx context.Context) {
	l, c := ln.locker, ln.claim
	if !c.answer.Queued {
		return // the request was inherited from a TryLock
	}
	l.store.Listen()
	l.mu.Lock()
	woken := c.wakeUps()
	l.mu.Unlock()
	askAgain := time.NewTimer(l.store.PlaceTTL/3 - time.Since(c.answer.Sent))
	defer askAgain.Stop()

	select {
	case handOff := <-woken:
		c.contested = handOff.Contested
	case <-askAgain.C:
	case <-ctx.Done():
	case <-l.store.Closed():
	}
}

// startOver gives back a grant that came too late to use. Asking again under
// the same claim would keep the lock from everyone else.
func (ln *line) startOver(ctx context.Context) {
	ln.locker.mu.Lock()
	defer ln.locker.mu.Unlock()
	old := ln.claim
	ln.claim = ln.locker.newClaim()
	go ln.seeThrough(ctx, old)
}
