package store

import "time"

// A Verb is what a Call asks for.
type Verb string

// The verbs.
const (
	// Try takes the lock if nobody holds it or waits for it.
	Try Verb = "try"
	// Wait takes the lock, or else takes or keeps a place in its queue.
	Wait Verb = "wait"
	// Renew gives the claim's lease another TTL.
	Renew Verb = "renew"
	// Release gives up the lock, or the place in its queue.
	Release Verb = "release"
)

// A Call is one request about one lock.
type Call struct {
	Verb  Verb
	Key   string
	Claim string
	// LastIssued is, for a Release, the highest token that the claim gave out.
	LastIssued int64

	// Outcome may be read once Done is closed.
	Outcome
	batch *batch
}

// Done is closed when a call that was posted has its outcome.
func (c *Call) Done() <-chan struct{} { return c.batch.done }

// Overdue is closed if a release has had none for lock.ReleaseTimeout.
func (c *Call) Overdue() <-chan struct{} { return c.batch.overdue }

// An Outcome is what came of a Call.
type Outcome struct {
	// OK means that the claim holds the lock or, for a Release, that it did.
	OK    bool
	Token int64
	// Queued means that it has a place in the queue instead.
	Queued bool
	Err    error
	// Unapplied means that the call failed before it could change anything.
	Unapplied bool

	// Sent is before the server can have seen the call.
	Sent      time.Time
	RoundTrip time.Duration
}

// The script's replies for a key that holds no record, and for a place in the queue.
const (
	foreign = -1
	queued  = -2
)

// read takes in the script's reply: a token, one of those, or 0.
func (c *Call) read(reply int64, resent, replicated bool) {
	switch {
	case reply == foreign:
		c.Err, c.Unapplied = ErrForeignKey, true
	case c.Verb == Release:
		// Applied a second time, a release finds its own work and says no.
		c.OK = reply > 0 || resent
	case reply > 0 && !replicated:
		c.Err = ErrNotReplicated
	case reply > 0:
		c.OK, c.Token = true, reply
	default:
		c.Queued = reply == queued
	}
}
