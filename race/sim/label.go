package sim

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock/once"
	"github.com/locklab/locklab/race/history"
)

// A connection sees bytes, but not who sent them or from which line. So a
// go-redis hook adds a label to each request, and the connection takes it off.

const labelPrefix = "\x00call "

// A call is one use of a client by the code under test. go-redis may send it
// more than once.
type call struct {
	buyer  *buyer // nil if the context names nobody
	origin history.Origin
	began  time.Duration
	sends  int
	// generation is the attempt that the tracker counts it to.
	generation int
}

type labelled struct {
	redis.Cmder
	label string
}

func (c labelled) Args() []any { return append(slices.Clip(c.Cmder.Args()), c.label) }

type labeller struct {
	node   *node
	server *server
}

func (labeller) DialHook(next redis.DialHook) redis.DialHook { return next }

func (l labeller) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "hello" {
			return next(ctx, cmd)
		}
		label := l.begin(ctx)
		return l.end(label, next(ctx, labelled{cmd, label}))
	}
}

func (l labeller) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if len(cmds) == 0 {
			return next(ctx, cmds)
		}
		label := l.begin(ctx)
		last := len(cmds) - 1
		return l.end(label, next(ctx, append(cmds[:last:last], labelled{cmds[last], label})))
	}
}

func (l labeller) begin(ctx context.Context) (label string) {
	growStack(0)
	c := &call{origin: callers()}
	c.buyer, _ = ctx.Value(buyerKey{}).(*buyer)
	c.began = l.node.awaitThaw(c.buyer, l.server.id)

	w := l.node.world
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastCall++
	label = labelPrefix + strconv.Itoa(w.lastCall)
	w.calls[label] = c
	return label
}

func (l labeller) end(label string, err error) error {
	w := l.node.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && !once.Answered(err) {
		w.tracker.failed(w.calls[label].buyer, l.server)
	}
	delete(w.calls, label)
	return err
}

// A shortStack is as deep as nearly all are. A crowd's requests come from only a
// few of them, so its history keeps each once.
type shortStack [24]uintptr

var origins = struct {
	sync.Mutex
	known map[shortStack]history.Origin
}{known: map[shortStack]history.Origin{}}

func callers() history.Origin {
	var short shortStack
	if n := runtime.Callers(4, short[:]); n < len(short) {
		origins.Lock()
		defer origins.Unlock()
		origin, found := origins.known[short]
		if !found {
			origin = slices.Clone(short[:n])
			origins.known[short] = origin
		}
		return origin
	}
	for size := 4 * len(short); ; size *= 4 {
		stack := make([]uintptr, size)
		if n := runtime.Callers(4, stack); n < size {
			return stack[:n]
		}
	}
}

// growStack makes room for go-redis's calls in one go, while the stack is still
// cheap to copy. Doubling it step by step is a seventh of a search's time.
//
//go:noinline
func growStack(i int) byte {
	var room [12 << 10]byte
	return room[i]
}
