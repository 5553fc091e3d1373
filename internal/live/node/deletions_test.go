package node

import (
	"context"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

func TestEveryWayToRemoveAKeyIsSeen(t *testing.T) {
	type release func(ctx context.Context, rdb *redis.Client) error
	script := func(source string) release {
		return func(ctx context.Context, rdb *redis.Client) error {
			return redis.NewScript(source).Run(ctx, rdb, []string{"lock"}).Err()
		}
	}
	for name, c := range map[string]struct {
		release
		want int
	}{
		"DEL":                    {func(ctx context.Context, rdb *redis.Client) error { return rdb.Del(ctx, "lock").Err() }, 1},
		"DEL of nothing":         {func(ctx context.Context, rdb *redis.Client) error { return rdb.Del(ctx, "gone").Err() }, 0},
		"a script that says no":  {script("redis.call('DEL', KEYS[1]) return 0"), 1},
		"a script that says yes": {script("return 1"), 0},
		"a transaction": {func(ctx context.Context, rdb *redis.Client) error {
			_, err := rdb.TxPipelined(ctx, func(tx redis.Pipeliner) error { return tx.Del(ctx, "lock").Err() })
			return err
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			rdb := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
			defer rdb.Close()
			rdb.AddHook(deleteWatcher{rdb})
			rdb.Set(t.Context(), "lock", "A", 0)

			buyer := &visit{releasing: true}
			err := c.release(context.WithValue(t.Context(), visitKey{}, buyer), rdb)
			if err != nil || len(buyer.deletions) != c.want {
				t.Errorf("saw %d deletions, and error %v", len(buyer.deletions), err)
			}
		})
	}
}
