package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"
)

func TestAStepEndsAtItsTimeout(t *testing.T) {
	// This takes some fifty times the timeout to play.
	long := "buyers 26\nnodes 26\nservers 9\nA runs until it has read the stock\nA works for 50 min\n" + strings.Repeat("1 ms pass\n", 1900)
	form := url.Values{"version": {"v9"}, "schedule": {long}, "action": {"finish"}}
	h := stepHandler{new(Site), semaphore.NewWeighted(1), 10 * time.Millisecond}

	// On a busy machine the time can be up before the turn is taken.
	page, status, _ := h.answer(t.Context(), form)
	if !strings.Contains(string(page), "could not be played in 10ms") && status != http.StatusServiceUnavailable {
		t.Errorf("a long schedule got status %d", status)
	}
	if !h.turns.TryAcquire(1) {
		t.Fatal("it kept its turn")
	}
	if _, status, err := h.answer(t.Context(), form); status != http.StatusServiceUnavailable {
		t.Errorf("with no turn to be had: status %d, %v", status, err)
	}
}
