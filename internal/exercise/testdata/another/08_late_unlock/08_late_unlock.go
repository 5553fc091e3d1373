// Package answer is another solution to exercise 8.
package answer

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
)

// Lock waits for the lock, and returns the function that releases it.
func Lock(
	ctx context.Context, rdb redis.UniversalClient, name string, ttl time.Duration,
) (unlock func(context.Context) error, err error) {
	me := rand.Text()
	for {
		err := rdb.SetArgs(ctx, name, me, redis.SetArgs{Mode: "NX", TTL: ttl}).Err()
		if !errors.Is(err, redis.Nil) {
			return func(ctx context.Context) error { return deleteIfMine(ctx, rdb, name, me) }, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func deleteIfMine(ctx context.Context, rdb redis.UniversalClient, name, me string) error {
	err := rdb.Watch(ctx, func(tx *redis.Tx) error {
		holder, err := tx.Get(ctx, name).Result()
		if err != nil || holder != me {
			return lock.LostUnless(false, err)
		}
		_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Del(ctx, name).Err() })
		return err
	}, name)
	if errors.Is(err, redis.Nil) || errors.Is(err, redis.TxFailedErr) {
		return lock.ErrLost
	}
	return err
}
