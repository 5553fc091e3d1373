package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/locklab/locklab/race/history"
)

// A tracker keeps what fingerprints need. Its methods do nothing on nil, which
// is what a world has unless its Config asks for Fingerprints.
type tracker struct {
	world   *World
	views   []view
	ids     map[string]idName
	writers map[*server]*buyer
	// timeline is when buyers got the lock and when faults began and ended,
	// which together decide what is a stall.
	timeline  Fingerprint
	lastEntry time.Duration
	// lastAnswered is the request whose reply the current step delivered.
	lastAnswered *request
}

// A view is what one buyer knows.
type view struct {
	did  Fingerprint
	told map[*server]Fingerprint
	// failed counts its calls that ended without a reply. It needs world.mu.
	failed     map[*server]int
	generation int // of its attempts
	ids        int // made in this generation
	// An attempt with a late request may be over for its buyer while a goroutine
	// still awaits the reply. kept are the generations of such attempts, and
	// earlier is what they have been told.
	kept    []int
	earlier map[*server]Fingerprint
}

type idName struct {
	maker              history.Buyer
	generation, number int
}

func newTracker(w *World) *tracker {
	t := &tracker{world: w, views: make([]view, w.config.Buyers), ids: map[string]idName{}, writers: map[*server]*buyer{}}
	for i := range t.views {
		t.views[i] = view{told: map[*server]Fingerprint{}, failed: map[*server]int{}, earlier: map[*server]Fingerprint{}}
	}
	return t
}

// words mixes in text as a buyer sees it. Each random id is named after its
// maker, counting from that buyer.
func (t *tracker) words(f Fingerprint, viewer history.Buyer, words ...string) Fingerprint {
	for _, word := range words {
		f = f.text(history.ReplaceIDs(word, func(id string) string {
			name, known := t.ids[id]
			if !known {
				v := &t.views[viewer]
				v.ids++
				name = idName{viewer, v.generation, v.ids}
				t.ids[id] = name
			}
			if v := &t.views[name.maker]; name.generation != v.generation {
				name.number = -name.number - (1+slices.Index(v.kept, name.generation))<<8
			}
			return strconv.Itoa(t.countFrom(viewer, name.maker)<<16 + name.number)
		}))
	}
	return f
}

func (t *tracker) countFrom(viewer, buyer history.Buyer) int {
	return (int(buyer-viewer) + len(t.views)) % len(t.views)
}

func (t *tracker) request(r *request) (f Fingerprint) {
	for _, command := range r.Commands {
		if command.IsScript() && len(command) > 1 {
			f = t.words(f.text(scriptName(command)), r.buyer.id, command[2:]...)
		} else {
			f = t.words(f, r.buyer.id, command...)
		}
	}
	return f
}

func (t *tracker) written(r *request) {
	if t == nil {
		return
	}
	r.print = mix(t.request(r), r.called)
	v, cause := &t.views[r.buyer.id], t.lastAnswered
	switch {
	case r.Resent:
	case cause != nil && cause.buyer == r.buyer && slices.Contains(v.kept, cause.call.generation):
		r.call.generation = cause.call.generation
	default:
		r.call.generation = v.generation
	}
}

func (t *tracker) answered(r *request) {
	if t == nil {
		return
	}
	v := &t.views[r.buyer.id]
	told := v.told
	if slices.Contains(v.kept, r.call.generation) {
		told = v.earlier
	}
	told[r.server()] = t.words(mix(mix(told[r.server()], t.world.Now()), r.print), r.buyer.id, r.Reply)
	t.lastAnswered = r
}

func (t *tracker) wrote(r *request) {
	if t != nil {
		t.writers[r.server()] = r.buyer
	}
}

// failed needs world.mu.
func (t *tracker) failed(b *buyer, s *server) {
	if t != nil && b != nil {
		t.views[b.id].failed[s]++
	}
}

func (t *tracker) recorded(e history.Event) {
	switch {
	case t == nil, e.Kind == history.Applied, e.Kind == history.Expired:
	case e.Kind != history.FaultBegan && e.Kind != history.FaultEnded:
		v := &t.views[e.Buyer]
		if e.Kind == history.Finished {
			v.did = Fingerprint(0).text(string(e.Outcome))
			break
		}
		v.did = mix(mix(mix(v.did, e.At), e.Kind), e.Token).flag(e.Err != "")
		if e.Kind == history.Acquired && e.At != t.lastEntry {
			t.timeline, t.lastEntry = mix(t.timeline, -e.At), e.At
		}
	case e.Fault != history.LostRequest && e.Fault != history.LostReply:
		t.timeline = mix(t.timeline, e.At)
	}
}

// forgetAttempts drops what the lock's servers told a buyer who is between
// attempts, or has left, and has nothing to send.
func (t *tracker) forgetAttempts(b *buyer) {
	w, v := t.world, &t.views[b.id]
	if len(v.kept) > 0 && !slices.ContainsFunc(v.kept, func(generation int) bool { return w.inFlight(b, generation) }) {
		v.kept = nil
		clear(v.earlier)
	}

	between := b.parked == pausing && (b.stage == Locking || b.stage == Releasing)
	if !between && b.stage < Done || w.hasRequest(b) || len(v.told)+len(v.failed)+v.ids == 0 {
		return
	}
	if w.inFlight(b, v.generation) {
		v.kept = append(v.kept, v.generation)
		for _, s := range append(slices.Clip(w.servers), w.stock) {
			v.earlier[s] = mix(mix(v.earlier[s], v.told[s]), v.failed[s])
		}
	}
	clear(v.told)
	clear(v.failed)
	v.generation, v.ids = v.generation+1, 0
}

// inFlight reports whether an attempt has a request that is unsent or late.
func (w *World) inFlight(b *buyer, generation int) bool {
	belongs := func(r *request) bool { return r != nil && r.buyer == b && r.call.generation == generation }
	return slices.ContainsFunc(w.requests, belongs) ||
		slices.ContainsFunc(w.lasting, func(f *lastingFault) bool { return belongs(f.request) })
}

// settled needs world.mu.
func (t *tracker) settled() {
	if t == nil {
		return
	}
	t.lastAnswered = nil
	if t.world.config.Forgets {
		for _, b := range t.world.buyers {
			t.forgetAttempts(b)
		}
	}
}
