package node

import (
	"context"
	"io"
	"net/http"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/factory"
	"github.com/locklab/locklab/internal/catalog"
	"github.com/locklab/locklab/lock"
	"github.com/locklab/locklab/shop"
	"github.com/locklab/locklab/shop/decrement"
	"github.com/locklab/locklab/shop/shophttp"
)

// A sale is the shop's one sale, connected as a Config says.
type sale struct {
	buy    shophttp.StockFunc
	stock  *redis.Client
	locker lock.Locker
}

func openSale(ctx context.Context, config Config, report *reporter) (s sale, err error) {
	if s.stock, err = config.Stock.Client(); err != nil {
		return s, err
	}
	if config.Version == catalog.Lockless.Name {
		s.buy = func(ctx context.Context) (int, error) { return decrement.Buy(ctx, s.stock, config.pay) }
		return s, nil
	}
	if s.locker, err = openLocker(ctx, config); err != nil {
		return s, err
	}
	store := shop.Shop{Locker: watchedLocker{s.locker, len(config.LockServers), report}, Stock: s.stock, Prefix: config.Prefix, Work: config.pay}
	s.buy = store.Buy
	return s, nil
}

func openLocker(ctx context.Context, config Config) (lock.Locker, error) {
	if config.LockURL != "" {
		return factory.Open(ctx, config.LockURL, factory.WithTTL(config.Lease))
	}
	version, err := catalog.Find(config.Version)
	if err != nil {
		return nil, err
	}
	var clients []redis.UniversalClient
	for _, server := range config.LockServers {
		client, err := server.Client()
		if err != nil {
			return nil, err
		}
		if !version.SharedKey { // which no release removes
			client.AddHook(deleteWatcher{client})
		}
		clients = append(clients, client)
	}
	return version.New(clients, config.Lease)
}

// close lets a lock end its session. Other connections end with the process.
func (s sale) close() {
	if closer, ok := s.locker.(io.Closer); ok {
		_ = closer.Close()
	}
}

// pay is the work of a sale. Like most real work, and the simulator's, it does
// not watch the lease's context.
func (c Config) pay(context.Context) error {
	response, err := http.Post(c.PaymentURL, "", nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
