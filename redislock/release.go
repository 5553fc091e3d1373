package redislock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/redislock/internal/store"
)

// leave makes way for the next caller, and gives back the claim unless that
// caller inherits it. It does not wait for Redis.
func (ln *line) leave(ctx context.Context, inherits succession) {
	if old := ln.advance(ctx, inherits); old != nil {
		go ln.seeThrough(ctx, old)
	}
}

// release is leave for a claim that holds the lock, and waits for Redis's answer.
func (ln *line) release(ctx context.Context, inherits succession) error {
	old := ln.advance(ctx, inherits)
	if old == nil {
		return nil
	}
	var err error
	select {
	case <-old.releasing.Done():
		if err = old.releasing.Err; err == nil {
			ln.locker.claims.Done()
			return lock.LostUnless(old.releasing.OK, nil)
		}
	case <-old.releasing.Overdue():
		err = context.DeadlineExceeded
	}
	go ln.seeThrough(ctx, old)
	return fmt.Errorf("redislock: unlocking %q: %w", ln.name, err)
}

// advance moves the line up by one. It returns the claim that is now to be seen
// through, or nil if the next caller has inherited it.
func (ln *line) advance(ctx context.Context, inherits succession) (old *claim) {
	l := ln.locker
	old = ln.claim
	next := ln.callNext(inherits)
	if next != nil {
		defer close(next.atFront) // only then is the line the next caller's
		if ln.claim == old {
			return nil
		}
	}

	switch {
	case old.asking != nil, !old.onRecord:
		// A release that overtook the claim's own request would leave a grant behind.
	case next == nil, l.closed():
		l.store.Post(ctx, ln.prepareToRelease(old))
	default:
		// The next caller's request travels with the release.
		l.store.Post(ctx, ln.prepareToRelease(old), ln.prepareToAsk(store.Wait))
	}
	return old
}

func (ln *line) prepareToRelease(c *claim) *store.Call {
	c.releasing = &store.Call{Verb: store.Release, Key: ln.key, Claim: c.id, LastIssued: c.issued}
	return c.releasing
}

// seeThrough takes a claim off Redis's record, trying for as long as it could
// last there, or until one last try at Close.
func (ln *line) seeThrough(ctx context.Context, c *claim) {
	l := ln.locker
	defer l.claims.Done()
	if c.asking != nil {
		<-c.asking.Done()
		c.takeAnswer()
	}
	if !c.onRecord {
		return
	}
	send := func() error {
		if c.releasing == nil {
			l.store.Post(ctx, ln.prepareToRelease(c))
		}
		release := c.releasing
		c.releasing = nil
		<-release.Done()
		return release.Err
	}

	expiry, err := time.Now().Add(l.store.TTL), send()
	for lastTry := false; err != nil && !errors.Is(err, ErrForeignKey) && time.Now().Before(expiry); {
		if lastTry || errors.Is(err, redis.ErrClosed) {
			l.noteUnfreed(fmt.Errorf("redislock: freeing %q: %w", ln.name, err))
			return
		}
		l.hooks.Retrying(ln.name, err)
		lastTry = l.closed()
		err = l.retryInTurn(send, expiry)
	}
}

// retryInTurn lets one failed release at a time try again, so that however many
// an outage leaves, they cost the server two requests a second until it is back.
func (l *Locker) retryInTurn(send func() error, expiry time.Time) error {
	select {
	case l.retrying <- struct{}{}:
		defer func() { <-l.retrying }()
	case <-l.store.Closed():
	case <-time.After(time.Until(expiry)):
		return nil // the record has run out by itself
	}
	err := send()
	if err != nil {
		l.store.Rest()
	}
	return err
}
