// Package once sends a Redis command at most once.
//
// When a reply is lost, go-redis sends the command again and returns the second
// reply as if it were the only one. A caller who must know that this may have
// happened sends through this package, and gets the error instead.
package once

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
)

// MaxSends is how many times go-redis sends a command before it gives up.
const MaxSends = 4

type noRetry struct{ redis.Cmder }

func (noRetry) NoRetry() bool { return true }

// Do is the client's Do without resending. After an error that did not come
// from the server, the command may or may not have been applied.
func Do(ctx context.Context, rdb redis.UniversalClient, args ...string) *redis.Cmd {
	words := make([]any, len(args)) // go-redis's type for a command
	for i, arg := range args {
		words[i] = arg
	}
	cmd := redis.NewCmd(ctx, words...)
	cmd.SetErr(rdb.Process(ctx, noRetry{cmd}))
	return cmd
}

// ThenAgain sends cmd once and, after a Transient error, again with the client's
// usual retries. It reports whether it did, in which case cmd's reply may not be
// that of the first time it was applied. process is the client's Process.
func ThenAgain(ctx context.Context, process func(context.Context, redis.Cmder) error, cmd redis.Cmder) (resent bool) {
	err := process(ctx, noRetry{cmd})
	if resent = Transient(err) && ctx.Err() == nil; resent {
		cmd.SetErr(nil)
		err = process(ctx, cmd)
	}
	cmd.SetErr(err)
	return resent
}

// Answered reports whether err is the server's own reply.
func Answered(err error) bool {
	_, fromServer := errors.AsType[redis.Error](err)
	return fromServer
}

// notNow are the refusals of a server that is starting, failing over or busy.
var notNow = []string{
	"LOADING", "READONLY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "MOVED", "ASK", "NOREPLICAS", "UNBLOCKED",
	"BUSY", "max number of clients",
}

// Transient reports whether a command that failed with err is worth sending again.
func Transient(err error) bool {
	if Answered(err) {
		return slices.ContainsFunc(notNow, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
	}
	return err != nil && !errors.Is(err, redis.ErrClosed)
}
