// Package redlock is v9 without its fence: the Redlock algorithm, which Article
// 1 names at its end and the Redis documentation describes.
//
// It fixes v9/single's failover, because a lock is held on a majority of
// independent servers.
//
// Still broken by a frozen process, and by a server that restarts empty and so
// votes twice. Not for production.
package redlock

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/v9_redlock/internal/quorum"
	"github.com/locklab/locklab/v9_redlock/internal/resend"
)

// A Locker keeps its locks on several Redis servers, none a replica of another.
type Locker struct {
	servers quorum.Servers
	ttl     time.Duration
}

// New returns a Locker for one shop node. Its locks expire after ttl.
// Five servers is the usual number: any two of them may then fail.
func New(servers []redis.UniversalClient, ttl time.Duration) (*Locker, error) {
	checked, err := quorum.Of(servers, ttl)
	if err != nil {
		return nil, err
	}
	return &Locker{servers: checked, ttl: ttl}, nil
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
	claim := l.servers.NewClaim(l.ttl, release(name, owner))
	if _, err := claim.Acquire(ctx, l.acquire(name, owner)); err != nil {
		return nil, err
	}
	return lock.NewLease(ctx, lock.Grant{
		Release: claim.Release,
		// The lease calls Renew at every third of TTL, until it is released.
		Renew: claim.Renewer(l.renew(name, owner)),
		TTL:   l.ttl,
		Since: claim.Since,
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

func (l *Locker) acquire(name, owner string) quorum.Question {
	return func(ctx context.Context, rdb redis.UniversalClient) *redis.Cmd {
		return acquireScript.Run(ctx, rdb, []string{name}, owner, l.ttl.Milliseconds())
	}
}

// Redis runs a script as one step, so nothing can come between its commands.
const releaseScript = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return 0
end
return redis.call('DEL', KEYS[1])`

func release(name, owner string) quorum.Question {
	return func(ctx context.Context, rdb redis.UniversalClient) *redis.Cmd {
		return resend.Delete(ctx, rdb, releaseScript, name, owner)
	}
}

// Only the owner may renew, or a late holder would prolong its successor.
var renewScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return 0
end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)

func (l *Locker) renew(name, owner string) quorum.Question {
	return func(ctx context.Context, rdb redis.UniversalClient) *redis.Cmd {
		return renewScript.Run(ctx, rdb, []string{name}, owner, l.ttl.Milliseconds())
	}
}
