// Package servers provides the Redis servers of a live run: miniredis, real
// redis-server processes, or one of the reader's own.
package servers

import (
	"context"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/locklab/locklab/factory/lockurl"
)

// poolSize keeps a run's sockets few, however many cores the machine has.
const poolSize = 8

// An Endpoint tells a process how to reach one Redis.
type Endpoint struct {
	// URL may hold a password.
	URL string
	// Standby, if set, is the address to dial once the URL's is refused. It does
	// for a client what Sentinel would.
	Standby string
}

// Client connects when it is first used.
func (e Endpoint) Client() (*redis.Client, error) {
	where, err := lockurl.Parse(e.URL)
	if err != nil {
		return nil, err
	}
	options := where.Redis[0]
	options.PoolSize = poolSize
	// A dead server must fail quickly, or every split vote of a Redlock waits for it.
	options.DialerRetries, options.MinRetryBackoff, options.MaxRetryBackoff = 1, time.Millisecond, 4*time.Millisecond
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if e.Standby != "" {
		dial := new(net.Dialer).DialContext
		options.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
			if conn, err := dial(ctx, network, addr); err == nil {
				return conn, nil
			}
			return dial(ctx, network, e.Standby)
		}
	}
	return redis.NewClient(options), nil
}
