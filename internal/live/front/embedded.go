// Package front spreads requests over the shop's nodes in turn. It passes over
// a node that refuses the connection, but never sends a POST twice.
package front

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httputil"
	"sync/atomic"

	"github.com/locklab/locklab/internal/child"
)

// idlePerNode is how many connections to a node are kept open for reuse.
const idlePerNode = 32

// A Front is a running load balancer.
type Front struct {
	Addr string
	// Stop cuts off the requests that are under way.
	Stop func()
}

// Embedded starts a front in this process.
func Embedded(ctx context.Context, nodes []string) (Front, error) {
	listener, err := child.Listen(ctx)
	if err != nil {
		return Front{}, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: idlePerNode}
	server := &http.Server{Handler: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme = "http" },
		Transport: &roundRobin{nodes: nodes, transport: transport},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}}
	go func() { _ = server.Serve(listener) }() // until Stop
	return Front{Addr: listener.Addr().String(), Stop: func() {
		_ = server.Close()
		transport.CloseIdleConnections() // a node that is stopping waits for one that was never used
	}}, nil
}

type roundRobin struct {
	nodes     []string
	transport *http.Transport
	turns     atomic.Uint64
}

func (r *roundRobin) RoundTrip(request *http.Request) (response *http.Response, err error) {
	turn := r.turns.Add(1) - 1
	for passed := range uint64(len(r.nodes)) {
		attempt := request.Clone(request.Context())
		attempt.URL.Host = r.nodes[(turn+passed)%uint64(len(r.nodes))]
		if response, err = r.transport.RoundTrip(attempt); !neverSent(err) {
			break
		}
	}
	return response, err
}

func neverSent(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}
