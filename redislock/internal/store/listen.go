package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// A HandOff says that the lock has passed to a claim that was waiting.
type HandOff struct {
	Key, Claim string
	// Contested means that others are still waiting.
	Contested bool
}

// Listen subscribes to hand-offs, from the first call until Close.
func (s *Store) Listen() { s.listening.Do(func() { go s.listen() }) }

func (s *Store) listen() {
	subscription := s.rdb.Subscribe(s.closed, s.Prefix+s.id)
	closeSubscription := func() { _ = subscription.Close() } // fails only the second time
	defer closeSubscription()
	defer context.AfterFunc(s.closed, closeSubscription)()

	failedBefore := false
	for s.closed.Err() == nil {
		// After an error, Receive connects and subscribes again by itself.
		received, err := subscription.Receive(s.closed)
		switch received := received.(type) {
		case *redis.Subscription:
			s.subscribed.Store(true)
			s.Resync()
		case *redis.Message:
			if handOff, ok := parseHandOff(received.Payload); ok {
				s.Wake(handOff)
			}
		}
		if errors.Is(err, redis.ErrClosed) {
			return
		}
		if err != nil && failedBefore {
			s.Rest()
		}
		failedBefore = err != nil
	}
}

// Rest pauses between tries at a server that is away, unless the Store is closed.
func (s *Store) Rest() {
	select {
	case <-time.After(s.PlaceTTL / 3):
	case <-s.closed.Done():
	}
}

func parseHandOff(message string) (handOff HandOff, ok bool) {
	fields := strings.SplitN(message, " ", 3)
	if len(fields) < 3 {
		return HandOff{}, false
	}
	return HandOff{Claim: fields[0], Contested: fields[1] == "1", Key: fields[2]}, true
}
