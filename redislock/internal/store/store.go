// Package store is all that redislock says to Redis: one script, the batches in
// which calls travel to it, and the subscription on which hand-offs come back.
package store

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock/once"
)

// Package redislock documents these.
var (
	ErrForeignKey    = errors.New("its key holds something other than a lock")
	ErrNotReplicated = errors.New("too few replicas confirmed the lock")
)

// idLength gives 80 random bits.
const idLength = 16

// longestPlace is how long the dead can hold up a queue, however many they are.
const longestPlace = 1500 * time.Millisecond

var (
	//go:embed quick.lua
	quickLua string
	//go:embed serve.lua
	serveLua string
	source   = fmt.Sprintf("local LONGEST_PLACE = %d\n%s%s", longestPlace.Milliseconds(), quickLua, serveLua)
	sourceID = redis.NewScript(source).Hash()
)

// A Config sets up a Store.
type Config struct {
	Prefix   string
	TTL      time.Duration
	Replicas int
	// Wake is given each hand-off. Resync is called when some may have been missed.
	Wake   func(HandOff)
	Resync func()
}

// A Store is one Locker's way to Redis.
type Store struct {
	Config
	// PlaceTTL is how long a place in a queue lasts unless it is asked for again.
	PlaceTTL time.Duration

	rdb      redis.UniversalClient
	id       string
	claims   atomic.Int64
	settings []any // the script's first arguments, in go-redis's type
	reached  atomic.Bool

	batcher
	listening sync.Once
	closed    context.Context
	close     context.CancelFunc
}

// New sends nothing yet.
func New(rdb redis.UniversalClient, config Config) *Store {
	s := &Store{Config: config, PlaceTTL: min(config.TTL, longestPlace), rdb: rdb, id: rand.Text()[:idLength]}
	s.settings = []any{s.Prefix, s.TTL.Milliseconds(), s.PlaceTTL.Milliseconds()}
	s.closed, s.close = context.WithCancel(context.Background())
	s.idle = make(chan *batch)
	// Any other client may have its keys on several servers.
	_, oneServer := rdb.(*redis.Client)
	s.oneServer.Store(oneServer)
	return s
}

// NewClaim returns an id that was never used before. The part before the dot
// tells the script where to announce a hand-off.
func (s *Store) NewClaim() string {
	id := append(append(make([]byte, 0, 2*idLength), s.id...), '.')
	return string(strconv.AppendInt(id, s.claims.Add(1), 10))
}

// Reached reports whether the script has ever answered.
func (s *Store) Reached() bool { return s.reached.Load() }

// Closed is closed by Close.
func (s *Store) Closed() <-chan struct{} { return s.closed.Done() }

// Close ends the subscription. Calls can still be posted.
func (s *Store) Close() { s.close() }

// run serves calls in one go, and fills in their outcomes.
func (s *Store) run(ctx context.Context, calls []*Call) error {
	replicated, unapplied := true, true
	confirm := s.Replicas > 0 && slices.ContainsFunc(calls, func(c *Call) bool { return c.Verb != Release })
	process := func(ctx context.Context, cmd redis.Cmder) (err error) {
		if confirm {
			replicated, err = s.processAndReplicate(ctx, cmd, calls[0].Key)
		} else {
			err = s.rdb.Process(ctx, cmd)
		}
		unapplied = unapplied && (neverSent(err) || !confirm && once.Answered(err))
		return err
	}

	sent := time.Now()
	cmd := s.command(ctx, "evalsha", sourceID, calls)
	resent := once.ThenAgain(ctx, process, cmd)
	if redis.HasErrorPrefix(cmd.Err(), "NOSCRIPT") {
		cmd = s.command(ctx, "eval", source, calls)
		resent = once.ThenAgain(ctx, process, cmd) || resent
	}
	replies, err := cmd.Result()
	if err == nil && len(replies) != len(calls) {
		err = fmt.Errorf("%d replies to %d calls", len(replies), len(calls))
	}

	outcome := Outcome{Err: err, Unapplied: unapplied, Sent: sent, RoundTrip: time.Since(sent)}
	for i, call := range calls {
		if call.Outcome = outcome; err == nil {
			call.read(replies[i], resent, replicated)
		}
	}
	if err == nil {
		s.reached.Store(true)
	}
	return err
}

func neverSent(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial" || errors.Is(err, redis.ErrClosed)
}

func (s *Store) command(ctx context.Context, name, script string, calls []*Call) *redis.IntSliceCmd {
	args := append(make([]any, 0, 3+len(s.settings)+4*len(calls)), name, script, len(calls))
	for _, call := range calls {
		args = append(args, call.Key)
	}
	args = append(args, s.settings...)
	for _, call := range calls {
		args = append(args, string(call.Verb), call.Claim, call.LastIssued)
	}
	return redis.NewIntSliceCmd(ctx, args...)
}
