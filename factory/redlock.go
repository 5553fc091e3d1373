package factory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locklab/locklab/lock/once"
	redlock "github.com/locklab/locklab/v9_redlock"
)

type redlockTarget []*redis.Options

func (t redlockTarget) String() string { return "Redlock on " + strings.Join(t.addrs(), ", ") }

func (t redlockTarget) addrs() []string {
	addrs := make([]string, len(t))
	for i, server := range t {
		addrs[i] = server.Addr
	}
	return addrs
}

func (t redlockTarget) open(ctx context.Context, ttl time.Duration) (Locker, error) {
	if err := t.check(ctx); err != nil {
		return nil, err
	}
	servers := make(clients, len(t))
	for i, options := range t {
		servers[i] = redis.NewClient(options)
	}
	locker, err := redlock.New(servers, ttl)
	if err != nil {
		return nil, errors.Join(err, servers.Close())
	}
	return keep(struct {
		*redlock.Locker
		clients
	}{locker, servers}, nil)
}

// check lets a minority be down, since that is what Redlock is for. But a
// server that answers with a refusal has been misconfigured, and would stay so.
func (t redlockTarget) check(ctx context.Context) error {
	runIDs, errs := make([]string, len(t)), make([]error, len(t))
	var asking sync.WaitGroup
	for i, options := range t {
		asking.Go(func() { runIDs[i], errs[i] = identify(ctx, *options) })
	}
	asking.Wait()

	var down []error
	for i, server := range t {
		if first := slices.Index(runIDs, runIDs[i]); first < i && runIDs[i] != "" {
			return fmt.Errorf("%w: %w", ErrBadURL, sameServer(t[first].Addr, server.Addr))
		}
		if errs[i] == nil {
			continue
		}
		err := fmt.Errorf("%s: %w", server.Addr, errs[i])
		if once.Answered(err) && !redis.IsLoadingError(errs[i]) {
			return err
		}
		down = append(down, err)
	}
	if up := len(t) - len(down); up <= len(t)/2 {
		return fmt.Errorf("only %d of %d servers answered: %w", up, len(t), errors.Join(down...))
	}
	return nil
}

func sameServer(first, second string) error {
	return fmt.Errorf("%s and %s are the same server, and Redlock needs independent ones", first, second)
}

type clients []redis.UniversalClient

func (c clients) Close() (err error) {
	for _, client := range c {
		err = errors.Join(err, client.Close())
	}
	return err
}
