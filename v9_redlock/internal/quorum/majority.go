// Package quorum puts a question to several independent Redis servers at once
// and goes by the majority. Any two majorities share a server, which is why two
// callers cannot both win.
package quorum

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
)

// Servers are the voters.
type Servers []redis.UniversalClient

// Of checks that every client can be given one vote, and that keys which live
// for ttl leave time for a vote.
func Of(clients []redis.UniversalClient, ttl time.Duration) (Servers, error) {
	if err := lock.CheckTTL(ttl); err != nil {
		return nil, err
	}
	if len(clients) == 0 {
		return nil, errors.New("redlock: no servers")
	}
	for i, client := range clients {
		if client == nil {
			return nil, fmt.Errorf("redlock: server %d is nil", i+1)
		}
		if first := slices.Index(clients, client); first < i {
			return nil, fmt.Errorf("redlock: servers %d and %d are the same client", first+1, i+1)
		}
	}
	return slices.Clone(clients), nil
}

func (s Servers) majority() int { return len(s)/2 + 1 }

// A Question asks one server. The reply is zero for no, and more for yes. It
// must be safe to ask twice: go-redis resends a command whose reply is lost.
type Question func(ctx context.Context, rdb redis.UniversalClient) *redis.Cmd

type vote struct {
	value int64
	err   error
}

func (s Servers) ask(ctx context.Context, server int, question Question) vote {
	value, err := question(ctx, s[server]).Int64()
	return vote{value, err}
}

type tally struct {
	servers Servers
	yes, no int
	errs    []error
	highest int64
}

func (t *tally) add(v vote) {
	switch {
	case v.err != nil:
		t.errs = append(t.errs, v.err)
	case v.value == 0:
		t.no++
	default:
		t.yes++
		t.highest = max(t.highest, v.value)
	}
}

func (t *tally) won() bool      { return t.yes >= t.servers.majority() }
func (t *tally) refused() bool  { return len(t.servers)-t.no < t.servers.majority() }
func (t *tally) answered() bool { return t.yes+t.no >= t.servers.majority() }
func (t *tally) complete() bool { return t.yes+t.no+len(t.errs) == len(t.servers) }

func (t *tally) noMajority() error {
	err := fmt.Errorf("redlock: no majority: of %d servers, %d said yes and %d no", len(t.servers), t.yes, t.no)
	return errors.Join(append([]error{err}, t.errs...)...)
}

// poll asks all servers in parallel and returns as soon as the outcome is
// known, so a silent minority costs nothing. If a majority has answered but is
// split, the rest get patience to break the tie. Questions that are still out
// when poll returns finish by themselves.
func (s Servers) poll(ctx context.Context, patience time.Duration, ask func(server int) vote) tally {
	votes := make(chan vote, len(s))
	for server := range s {
		go func() { votes <- ask(server) }()
	}

	count := tally{servers: s}
	var giveUp <-chan time.Time
	for !count.won() && !count.refused() && !count.complete() {
		if giveUp == nil && count.answered() {
			giveUp = time.After(patience)
		}
		select {
		case v := <-votes:
			count.add(v)
		case <-giveUp:
			return count
		case <-ctx.Done():
			count.errs = append(count.errs, ctx.Err())
			return count
		}
	}
	return count
}
