package node

import (
	"context"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// firstKey follows the command, the script and the number of keys.
const firstKey = 3

// A deleteWatcher is a go-redis hook on the client of a lock server. It tells a
// buyer's visit of each key that its release removes, by whatever command.
type deleteWatcher struct{ client *redis.Client }

func (deleteWatcher) DialHook(next redis.DialHook) redis.DialHook { return next }

func (w deleteWatcher) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if buyer := visitOf(ctx); buyer.isReleasing() && strings.HasPrefix(cmd.Name(), "eval") && len(cmd.Args()) > firstKey {
			return w.runScript(ctx, buyer, cmd)
		}
		defer noteDeletions(ctx, time.Now(), cmd)
		return next(ctx, cmd)
	}
}

func (deleteWatcher) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		defer noteDeletions(ctx, time.Now(), cmds...)
		return next(ctx, cmds)
	}
}

func noteDeletions(ctx context.Context, sent time.Time, cmds ...redis.Cmder) {
	buyer := visitOf(ctx)
	if !buyer.isReleasing() {
		return
	}
	for _, cmd := range cmds {
		if count, counts := cmd.(*redis.IntCmd); cmd.Name() == "del" && counts && count.Val() > 0 {
			buyer.deleted(sent)
		}
	}
}

// runScript looks at the script's key just before and after it, in one
// transaction, since a script's reply need not say what it did.
func (w deleteWatcher) runScript(ctx context.Context, buyer *visit, script redis.Cmder) error {
	before := redis.NewIntCmd(ctx, "exists", script.Args()[firstKey])
	after := redis.NewIntCmd(ctx, "exists", script.Args()[firstKey])
	sent, tx := time.Now(), w.client.TxPipeline()
	_ = tx.BatchProcess(ctx, before, script, after) // only queues them
	_, err := tx.Exec(ctx)
	if err == nil && after.Val() < before.Val() {
		buyer.deleted(sent)
	}
	return err
}
