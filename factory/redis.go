package factory

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/redislock"
)

func openRedis(ctx context.Context, options *redis.Options, ttl time.Duration) (Locker, error) {
	if _, err := identify(ctx, *options); err != nil {
		return nil, err
	}
	client := redis.NewClient(options)
	locker, err := redislock.New(client, redislock.WithTTL(ttl))
	if err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return redisLocker{locker, sync.OnceValue(func() error {
		return errors.Join(locker.Close(), client.Close())
	})}, nil
}

// A redisLocker needs no keeper: redislock looks after its own leases.
type redisLocker struct {
	lock.Locker
	close func() error
}

func (l redisLocker) Close() error { return l.close() }

// identify checks that a server answers, and returns the id of its process, or
// "" if it will not say. It uses a client of its own, which gives up at the
// first failure and when ctx ends.
func identify(ctx context.Context, options redis.Options) (runID string, err error) {
	options.MaxRetries, options.DialerRetries = -1, 1
	client := redis.NewClient(&options)
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()

	if err := client.Ping(ctx).Err(); err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	return client.InfoMap(ctx, "server").Item("Server", "run_id"), nil
}
