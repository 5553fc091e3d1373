// Package resend makes a release safe for go-redis to send twice.
package resend

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock/once"
)

// Delete runs a script that deletes key if it is owner's.
//
// Sent a second time, such a script says no to the very owner whose key it has
// deleted. So Delete finds out whether it was, and then does not believe that.
func Delete(ctx context.Context, rdb redis.UniversalClient, script, key, owner string) *redis.Cmd {
	reply := redis.NewCmd(ctx, "eval", script, 1, key, owner)
	if resent := once.ThenAgain(ctx, rdb.Process, reply); resent {
		reply.SetVal(int64(1))
	}
	return reply
}
