package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/locklab/locklab/race/schedule"
)

const (
	// maxForm has room for the largest schedule with every byte escaped.
	maxForm = 4 * schedule.MaxFileSize
	// stepTimeout is real time, for waiting for a turn and for playing.
	stepTimeout = 10 * time.Second
)

// Handler serves the site and free play. It answers to IP addresses, to
// localhost and to hostname.
func (s *Site) Handler(hostname string) http.Handler {
	// A run keeps a core busy, so more at once would only take more memory.
	turns := semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{name...}", s.serveFile)
	// Whatever a request can make the server run is behind POST, which other
	// sites' pages are refused.
	mux.Handle("POST /step", http.MaxBytesHandler(stepHandler{s, turns, stepTimeout}, maxForm))
	return guard(hostname, http.NewCrossOriginProtection().Handler(mux))
}

// guard refuses other names. A site that points its own name at this address
// would otherwise count, in a browser, as the same origin.
func guard(hostname string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Content-Type-Options", "nosniff")

		asked := (&url.URL{Host: r.Host}).Hostname()
		_, notAnAddress := netip.ParseAddr(asked)
		if notAnAddress != nil && !strings.EqualFold(asked, "localhost") && !strings.EqualFold(asked, hostname) {
			http.Error(w, "locklab does not answer to this name. Use its IP address, or give the name in --addr.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Site) serveFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("name"), indexPage)
	build := s.files[name]
	if name == playPage {
		build = playOnServer
	}
	if build == nil {
		http.NotFound(w, r)
		return
	}
	content, err := build()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// A stepHandler answers a move in free play with the new board.
type stepHandler struct {
	site    *Site
	turns   *semaphore.Weighted
	timeout time.Duration
}

func (h stepHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, fmt.Sprintf("a schedule may have at most %d KiB", schedule.MaxFileSize>>10), http.StatusRequestEntityTooLarge)
		} else {
			http.Error(w, "cannot read the form: "+err.Error(), http.StatusBadRequest)
		}
		return
	}
	page, status, err := h.answer(r.Context(), r.PostForm)
	if err != nil {
		http.Error(w, err.Error(), status)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(page) // fails only if the reader has gone
}

func (h stepHandler) answer(ctx context.Context, form url.Values) (page []byte, status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	if h.turns.Acquire(ctx, 1) != nil {
		return nil, http.StatusServiceUnavailable, errors.New("the server is busy; try again")
	}
	defer h.turns.Release(1)

	status = http.StatusOK
	board, err := h.site.play(ctx, form)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the schedule could not be played in %v", h.timeout)
	}
	if err != nil {
		status, board.Problem = http.StatusUnprocessableEntity, err.Error()
	}
	if page, err = execute("board", board); err != nil {
		return nil, http.StatusInternalServerError, err
	}
	return page, status, nil
}
