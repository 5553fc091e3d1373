// Package redlock is v9 on a single server: v8, with commands that are safe to
// send twice. Neither Article has this step, but Redlock needs it.
//
// It fixes v8's lost reply, after which go-redis sends the command again and the
// count in Redis is one too high. The count for re-entry moves into the process.
//
// Still broken by a failover and by a frozen process. Not for production.
package redlock

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/v9_redlock/internal/resend"
)

// A Locker keeps its locks in Redis, where every node sees them.
type Locker struct {
	rdb redis.UniversalClient
	ttl time.Duration
}

// New returns a Locker for one shop node. Its locks expire after ttl.
func New(rdb redis.UniversalClient, ttl time.Duration) *Locker {
	return &Locker{rdb: rdb, ttl: ttl}
}

// Lock waits for the lock until ctx ends.
func (l *Locker) Lock(ctx context.Context, name string) (*lock.Lease, error) {
	return lock.Wait(ctx, name, l.TryLock)
}

// TryLock takes the lock, or returns lock.ErrHeld.
func (l *Locker) TryLock(ctx context.Context, name string) (*lock.Lease, error) {
	// The lease counts re-entries, where no resent command can add to them.
	scope := lock.Scope{Locker: l, Name: name}
	if lease, nested, err := lock.Reenter(ctx, scope); nested {
		return lease, err
	}

	owner := uuid.NewString()
	since := time.Now()
	if err := l.acquire(ctx, name, owner); err != nil {
		return nil, err
	}
	return lock.NewLease(ctx, lock.Grant{
		Release: func(ctx context.Context) error { return l.release(ctx, name, owner) },
		// The lease calls Renew at every third of TTL, until it is released.
		Renew: func(ctx context.Context) error { return l.renew(ctx, name, owner) },
		TTL:   l.ttl,
		Since: since,
		Scope: scope,
	}), nil
}

// A key that already names this owner means that go-redis sent the request
// twice, so the answer is yes again.
var acquireScript = redis.NewScript(`
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then
  return 0
end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`)

func (l *Locker) acquire(ctx context.Context, name, owner string) error {
	reply := acquireScript.Run(ctx, l.rdb, []string{name}, owner, l.ttl.Milliseconds())
	return lock.HeldUnless(reply.Bool())
}

// Redis runs a script as one step, so nothing can come between its commands.
const releaseScript = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return 0
end
return redis.call('DEL', KEYS[1])`

func (l *Locker) release(ctx context.Context, name, owner string) error {
	reply := resend.Delete(ctx, l.rdb, releaseScript, name, owner)
	return lock.LostUnless(reply.Bool())
}

// Only the owner may renew, or a late holder would prolong its successor.
var renewScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return 0
end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)

func (l *Locker) renew(ctx context.Context, name, owner string) error {
	reply := renewScript.Run(ctx, l.rdb, []string{name}, owner, l.ttl.Milliseconds())
	return lock.LostUnless(reply.Bool())
}
