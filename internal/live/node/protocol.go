// Package node is one shop process, and its parent's handle on it.
//
// The parent writes a Config to the node's standard input, which keeps passwords
// off its command line, and closes that input to stop it. The node writes Events
// to its standard output.
package node

import (
	"time"

	"github.com/locklab/locklab/internal/live/servers"
	"github.com/locklab/locklab/shop/shophttp"
)

// Command is the hidden locklab command that calls Serve.
const Command = "live-node"

// A Config is all that a node needs to know.
type Config struct {
	// Version names a lock of the catalog, unless LockURL is set.
	Version     string
	LockServers []servers.Endpoint
	LockURL     string
	Lease       time.Duration

	Stock  servers.Endpoint
	Prefix string
	// PaymentURL is called in every sale, between the read and the write.
	PaymentURL string
}

// An Event is a piece of a node's news. Nodes share the machine's clock, so the
// times of different nodes can be compared.
type Event struct {
	Kind           Kind
	Since, At      time.Time        `json:",omitzero"`
	Began, Deleted time.Time        `json:",omitzero"`
	Addr           string           `json:",omitzero"`
	Outcome        shophttp.Outcome `json:",omitzero"`
}

// A Kind says which fields of an Event are set.
type Kind string

// The kinds of event.
const (
	// Listening comes first, with the node's Addr.
	Listening Kind = "listening"
	// Arrived is a buyer's request.
	Arrived Kind = "arrived"
	// Acquired means that a buyer who had waited Since got the lock At.
	Acquired Kind = "acquired"
	// Released means that a buyer who had held the lock Since Began to unlock, and
	// had finished At. If that removed the lock, Deleted is when it sent the command.
	Released Kind = "released"
	// Answered means that a buyer who had been there Since was given an Outcome At.
	Answered Kind = "answered"
)
