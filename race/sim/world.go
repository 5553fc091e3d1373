// Package sim runs a shop and its lock in virtual time.
//
// The lock's code, go-redis and miniredis are all real. Only the network is not:
// a command waits in its connection until the caller takes the Step that sends
// it. Between steps every goroutine is at rest, so a list of steps fixes a run.
package sim

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/race/history"
)

// A Constructor builds one shop node's Locker, from one client for each of the
// lock's servers and the length of a lease.
type Constructor func(servers []redis.UniversalClient, ttl time.Duration) (lock.Locker, error)

// A Config describes a world.
type Config struct {
	history.Setup
	New Constructor
	// Seed varies how long work and pauses take.
	Seed uint64
	// ContextTimeouts sets ContextTimeoutEnabled on the clients.
	ContextTimeouts bool
	// NoMemo has miniredis interpret every script afresh, which is slower.
	NoMemo bool
	// Fingerprints makes World.Fingerprint work, at some cost to every step.
	Fingerprints bool
	// Forgets leaves attempts and visits out of a fingerprint once they are over.
	Forgets bool
}

// A World is a run in progress. It is valid only inside Run.
type World struct {
	config  Config
	start   time.Time
	pulse   *pulse
	stock   *server
	servers []*server // the lock's
	nodes   []*node
	buyers  []*buyer
	stop    context.CancelFunc

	tracker *tracker
	events  []history.Event
	steps   []Step
	cut     string

	nextArrival int
	finished    int           // buyers who are done or dead
	progressAt  time.Duration // when a buyer last came or went, or a fault did
	working     []*buyer
	waiting     []*buyer // in the order they began to
	requests    []*request
	lasting     []*lastingFault
	news        int // counts releases, and the beginnings and ends of faults
	returns     int // counts the servers that have come back
	changes     int // counts the steps that changed a key or the time

	troubled atomic.Bool // a fault has happened

	// mu guards what the running goroutines hand to the scheduler.
	mu       sync.Mutex
	open     bool // false while the nodes start, when commands go straight through
	notes    []history.Event
	written  []*request
	calls    map[string]*call
	lastCall int
	stirred  chan struct{}
	quiet    chan struct{}
}

func newWorld(config Config, pulse *pulse) (*World, error) {
	w := &World{
		config:  config,
		start:   time.Now(),
		pulse:   pulse,
		calls:   map[string]*call{},
		stirred: make(chan struct{}, 1),
	}
	if config.Fingerprints {
		w.tracker = newTracker(w)
	}
	w.stock = newServer(w, history.StockServer)
	w.stock.fill(config.Stock)
	for i := range config.Servers {
		w.servers = append(w.servers, newServer(w, history.Server(i+1)))
	}
	for i := range config.Buyers {
		w.buyers = append(w.buyers, &buyer{world: w, id: history.Buyer(i)})
	}

	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	for i := range config.Nodes {
		node := newNode(ctx, w, i)
		w.nodes = append(w.nodes, node)
		if err := node.start(); err != nil {
			return w, fmt.Errorf("building the lock: %w", err)
		}
	}
	synctest.Wait()
	for _, server := range w.servers {
		server.refresh()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open = true
	return w, nil
}

// close ends every goroutine that can be ended.
func (w *World) close() {
	for _, node := range w.nodes {
		node.shutDown()
	}
	w.stop()
	synctest.Wait()
	for _, node := range w.nodes {
		node.closeClients()
	}
	for _, server := range append(w.servers, w.stock) {
		server.close()
	}
	// Time stops when Run returns, so let the last timers fire first.
	time.Sleep(2 * w.config.TTL)
}

// Setup is what the world started with.
func (w *World) Setup() history.Setup { return w.config.Setup }

// Now is the virtual time since the run began.
func (w *World) Now() time.Duration { return time.Since(w.start) }

// Events are those so far. The caller must not change them.
func (w *World) Events() []history.Event { return w.events }

// Steps are those taken so far. Taking them in a new world repeats the run.
func (w *World) Steps() []Step { return w.steps }

// Stage says how far a buyer has got.
func (w *World) Stage(b history.Buyer) Stage { return w.buyers[b].stage }

// patience is how many leases may pass with nobody served before the buyers who
// are left count as deadlocked.
const patience = 10

// Deadline is when the run ends unless a buyer finishes first.
func (w *World) Deadline() time.Duration {
	latest := w.progressAt
	for _, fault := range w.lasting {
		if !fault.forGood {
			latest = max(latest, fault.due)
		}
	}
	return latest + patience*w.config.TTL
}

// Over reports whether there is nothing more to learn from the run.
func (w *World) Over() bool {
	allServed := w.finished == len(w.buyers) && len(w.requests) == 0 && !slices.ContainsFunc(w.lasting, isLateRequest)
	allArrived := w.nextArrival == len(w.buyers)
	return allServed || w.cut != "" || allArrived && w.Now() >= w.Deadline()
}

// Cut marks the run as stopped before its end, so that nobody is judged unserved.
func (w *World) Cut(reason string) { w.cut = reason }

func (w *World) history() *history.History {
	return &history.History{Setup: w.config.Setup, Events: w.events, Elapsed: w.Now(), Cut: w.cut}
}

func (w *World) record(event history.Event) {
	event.At = w.Now()
	w.events = append(w.events, event)
	w.tracker.recorded(event)
}

func (w *World) lockServer(id history.Server) (*server, error) {
	if !id.IsLock() || int(id) > len(w.servers) {
		return nil, fmt.Errorf("there is no lock server %v", id)
	}
	return w.servers[id-1], nil
}
