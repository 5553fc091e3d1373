package sim

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/locklab/locklab/race/history"
)

// A Fingerprint stands for the state of a world. The lock's own memory cannot
// be read, so a buyer is known by what it has sent, been told and done, and
// when. Two runs get the same fingerprint if they differ only in:
//
//   - the order of commands that went to different servers or changed nothing;
//   - random ids, which lock server is which, or which of two like buyers;
//   - if the lock Forgets, failed attempts and finished visits, once nothing of
//     them is in flight.
type Fingerprint uint64

var hashSeed = maphash.MakeSeed()

func mix[N ~int | ~int64 | ~uint8 | ~uint64](f Fingerprint, n N) Fingerprint {
	return Fingerprint(maphash.Comparable(hashSeed, [2]uint64{uint64(f), uint64(n)}))
}

func (f Fingerprint) text(s string) Fingerprint { return mix(f, maphash.String(hashSeed, s)) }

func (f Fingerprint) flag(on bool) Fingerprint {
	if on {
		return mix(f, 1)
	}
	return mix(f, 0)
}

// Fingerprint needs a Config that asks for Fingerprints.
func (w *World) Fingerprint() Fingerprint {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.tracker.seenBy(0)
	// Buyers with a node each are alike, so it must not matter which comes first.
	if len(w.buyers) == len(w.nodes) && w.nextArrival == len(w.buyers) {
		for _, b := range w.buyers[1:] {
			f = min(f, w.tracker.seenBy(b.id))
		}
	}
	return f
}

// seenBy goes round the buyers from the given one.
func (t *tracker) seenBy(first history.Buyer) Fingerprint {
	w := t.world
	buyers := slices.Concat(w.buyers[first:], w.buyers[:first])
	f := mix(mix(t.timeline, w.Now()), t.column(w.stock, buyers)).flag(w.troubled.Load())

	for _, b := range buyers {
		if f = mix(f, b.stage); b.stage == Outside {
			continue
		}
		n := b.node
		f = mix(mix(f, t.countFrom(first, history.Buyer(n.id%len(buyers)))), n.messages.Load()).flag(n.dead()).flag(n.frozen())
		if b.stage != Dead {
			f = mix(mix(f, t.views[b.id].did), b.parked).flag(b.slowed)
		}
		if b.parked == pausing {
			f = mix(f, b.parkedAt).flag(b.futile())
		} else if b.stage == Locking && b.attempt.sent && len(b.attempt.obstacles) == 0 {
			f = f.flag(b.futile())
		}
		for _, fault := range w.lasting {
			if fault.began.Buyer == b.id {
				f = mix(f, fault.due)
			}
		}
	}

	columns := make([]Fingerprint, len(w.servers))
	for i, s := range w.servers {
		columns[i] = t.column(s, buyers)
	}
	slices.Sort(columns)
	for _, column := range columns {
		f = mix(f, column)
	}
	return f
}

// column is one server, with all that the buyers have to do with it.
func (t *tracker) column(s *server, buyers []*buyer) Fingerprint {
	w, first := t.world, buyers[0].id
	f := t.keys(mix(0, s.skew).flag(s.unreachable), first, s.keys)
	if s.id.IsLock() && len(w.servers) == 1 {
		f = t.keys(f, first, s.replica)
	}
	for _, b := range buyers {
		for _, fault := range w.lasting {
			if isLateRequest(fault) && fault.request.buyer == b && fault.request.server() == s {
				f = mix(f, fault.request.print)
			}
		}
		if f = f.flag(len(s.keys) > 0 && s.id.IsLock() && t.writers[s] == b && b.stage != Done); b.stage == Dead {
			continue
		}
		v := t.views[b.id]
		f = mix(mix(mix(f, v.told[s]), v.failed[s]), v.earlier[s])
		for _, r := range w.requests {
			if r.buyer == b && r.server() == s {
				f = mix(mix(f, r.print), r.attempt)
			}
		}
		if b.stage == Locking && b.parked != pausing {
			f = f.flag(slices.ContainsFunc(b.attempt.obstacles, func(o obstacle) bool { return o.server == s && o.gone() }))
		}
	}
	return f
}

func (t *tracker) keys(f Fingerprint, viewer history.Buyer, keys []history.Key) Fingerprint {
	// Redis sorts keys, fields and members by name, and a name may be a random
	// id. Adding their hashes up makes that order count for nothing.
	var all Fingerprint
	for _, key := range keys {
		name := t.words(mix(0, key.Expires), viewer, key.Name)
		width := map[string]int{"hash": 2, "zset": 2, "set": 1}[key.Type]
		for item := range slices.Chunk(key.Values, cmp.Or(width, len(key.Values)+1)) {
			all += t.words(name, viewer, item...)
		}
	}
	return mix(f, all)
}
