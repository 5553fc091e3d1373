// Package answer is another solution to exercise 6.
package answer

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
)

var leave = redis.NewScript(`return redis.call('LREM', KEYS[1], 1, ARGV[1])`)

var enter = redis.NewScript(`
if redis.call('LLEN', KEYS[1]) == 0 then
  redis.call('RPUSH', KEYS[1], ARGV[1])
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return redis.call('LINDEX', KEYS[1], 0)`)

// Lock waits for the lock, and returns the function that releases it.
func Lock(
	ctx context.Context, rdb redis.UniversalClient, name string, ttl time.Duration,
) (unlock func(context.Context) error, err error) {
	keys, ticket := []string{name + ":holders"}, rand.Text()
	for holder := ""; holder != ticket; {
		if holder != "" {
			lock.Pause(ctx)
		}
		if holder, err = enter.Run(ctx, rdb, keys, ticket, ttl.Milliseconds()).Text(); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) error { return lock.LostUnless(leave.Run(ctx, rdb, keys, ticket).Bool()) }, nil
}
