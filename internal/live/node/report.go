package node

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/shop/shophttp"
)

// A reporter sends Events. It watches the sale, the lock and its Redis clients
// from outside, so that none of them needs a hook.
type reporter struct {
	mu      sync.Mutex
	encoder *json.Encoder
}

func (r *reporter) send(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.encoder.Encode(event) // fails only if the parent has gone
}

// A visit travels in the context of one buyer's request.
type visit struct {
	mu        sync.Mutex
	releasing bool
	// deletions are when the release sent each command that removed a key.
	deletions []time.Time
}

type visitKey struct{}

// visitOf is nil for a command that is no buyer's.
func visitOf(ctx context.Context) *visit {
	buyer, _ := ctx.Value(visitKey{}).(*visit)
	return buyer
}

func (v *visit) isReleasing() bool {
	if v == nil {
		return false
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.releasing
}

func (v *visit) deleted(sent time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.deletions = append(v.deletions, sent)
}

// setReleasing returns the deletions since it was last called.
func (v *visit) setReleasing(releasing bool) (deletions []time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	deletions, v.deletions, v.releasing = v.deletions, nil, releasing
	return deletions
}

func (r *reporter) visits(buy shophttp.StockFunc) shophttp.StockFunc {
	return func(ctx context.Context) (int, error) {
		arrived := time.Now()
		r.send(Event{Kind: Arrived})
		left, err := buy(context.WithValue(ctx, visitKey{}, new(visit)))
		r.send(Event{Kind: Answered, Since: arrived, At: time.Now(), Outcome: shophttp.OutcomeOf(err)})
		return left, err
	}
}

type watchedLocker struct {
	lock.Locker
	servers int
	report  *reporter
}

func (l watchedLocker) Lock(ctx context.Context, name string) (*lock.Lease, error) {
	asked := time.Now()
	lease, err := l.Locker.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	buyer, acquired := visitOf(ctx), time.Now()
	l.report.send(Event{Kind: Acquired, Since: asked, At: acquired})

	return lease.Around(func(unlock func() error) error {
		release := Event{Kind: Released, Since: acquired, Began: time.Now()}
		buyer.setReleasing(true)
		err := unlock()
		release.At = time.Now()
		// On a minority of servers, a key of its own can outlast its hold.
		if deletions := buyer.setReleasing(false); len(deletions) > l.servers/2 {
			release.Deleted = slices.MinFunc(deletions, time.Time.Compare)
		}
		l.report.send(release)
		return err
	}), nil
}
