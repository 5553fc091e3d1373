package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locklab/locklab/race/history"
	"github.com/locklab/locklab/race/verdict"
)

// conclude explains the first violation by looking back through the history.
func conclude(h *history.History, report verdict.Report) string {
	if len(report.Violations) == 0 {
		return whyNoHarm(h, report)
	}
	switch v := report.Violations[0]; v.Kind {
	case verdict.Oversold:
		if v.Victim == history.Nobody {
			return fmt.Sprintf("%v was sold a unit that never left the stock: %d sold, but only %d did.", v.Buyer, report.Sold, report.Sold-report.Oversold)
		}
		return fmt.Sprintf("%s, so %v overwrote %v's sale: %d sold, but only %d left the stock.",
			whyTwoHolders(h, v.Event, v.Buyer, v.Victim), v.Buyer, v.Victim, report.Sold, report.Sold-report.Oversold)
	case verdict.WrongDelete:
		entered := func(e history.Event) bool { return e.Kind == history.Acquired && e.Buyer == v.Buyer }
		if !slices.ContainsFunc(h.Events[:v.Event], entered) {
			return fmt.Sprintf("%v deleted %v's lock without ever having held it.", v.Buyer, v.Victim)
		}
		return fmt.Sprintf("%s, so %v deleted a lock that was by then %v's.",
			whyTwoHolders(h, v.Event, v.Buyer, v.Victim), v.Buyer, v.Victim)
	case verdict.Stalled:
		return fmt.Sprintf("%s, so %s sat out a whole lease.", whyStuck(h, lastExpiry(h, v.Event)), count(report.Stalled, "buyer"))
	default:
		if v.Event < len(h.Events) {
			e := h.Events[v.Event]
			return fmt.Sprintf("%v got no answer from the shop (%s: %s).", e.Buyer, e.Outcome, clip(e.Err, 200))
		}
		return fmt.Sprintf("%s, so %s would wait for ever.", whyStuck(h, v.Event), count(report.Deadlocked, "buyer"))
	}
}

func whyNoHarm(h *history.History, report verdict.Report) string {
	switch {
	case h.Cut != "":
		return "No harm so far, but the run is not over: " + h.Cut + "."
	case report.Overlap >= 0:
		second := h.Events[report.Overlap].Buyer
		first := ledgerAt(h, report.Overlap).Inside()[0]
		ending := "no update happened to be lost"
		if refusal := h.Find(verdict.IsRefusal); refusal >= 0 {
			ending = fmt.Sprintf("the stock refused %v's stale token and nothing was oversold", h.Events[refusal].Buyer)
		}
		return fmt.Sprintf("%s, so two buyers held the lock at once, but %s.", whyTwoHolders(h, report.Overlap, first, second), ending)
	case h.Find(func(e history.Event) bool { return e.Kind == history.Locking }) < 0:
		return fmt.Sprintf("Nobody took a lock and every live buyer was served: %d sold, %d left.", report.Sold, report.StockLeft)
	default:
		return fmt.Sprintf("No two buyers held the lock at once and every live buyer was served: %d sold, %d left.",
			report.Sold, report.StockLeft)
	}
}

// ledgerAt is the state just before an event.
func ledgerAt(h *history.History, event int) *verdict.Ledger {
	ledger := verdict.NewLedger(h.Setup)
	for _, e := range h.Events[:event] {
		ledger.Apply(e)
	}
	return ledger
}

// whyTwoHolders looks for what took the lock from one of two buyers.
func whyTwoHolders(h *history.History, until int, one, other history.Buyer) string {
	names := findLockKeys(h)
	ledger := verdict.NewLedger(h.Setup)
	nodes := map[history.Buyer]int{}
	stopped := map[history.Buyer]string{}

	for _, e := range h.Events[:until] {
		key, held := names.on(ledger, e.Server)
		ledger.Apply(e)
		_, stillHeld := names.on(ledger, e.Server)
		switch {
		case e.Kind == history.Arrived:
			nodes[e.Buyer] = e.Node
		case e.Kind == history.FaultBegan && e.Fault == history.LateRequest && e.Server == history.StockServer:
			return fmt.Sprintf("%v gave up on a request to the stock that arrived later all the same", e.Buyer)
		case e.Kind == history.FaultBegan && e.Buyer != history.Nobody && e.Fault != history.Delay:
			stopped[e.Buyer] = delays[e.Fault]
		case e.Kind == history.Locking && e.Nested:
			stopped[e.Buyer] = " while it waited for its own lock"
		case held && !stillHeld && (key.Owner == one || key.Owner == other) && e.Buyer != key.Owner:
			return whatTookKey(e, key.Owner) + stopped[key.Owner]
		}
	}

	switch {
	case h.Setup.Servers == 0 && nodes[one] != nodes[other]:
		return fmt.Sprintf("%v and %v were on different nodes, which share no lock", one, other)
	case nodes[one] == nodes[other] && h.Setup.Nodes > 1:
		return fmt.Sprintf("The lock let in both %v and %v, who were on the same node", one, other)
	default:
		return fmt.Sprintf("Nothing kept %v and %v apart", one, other)
	}
}

var delays = map[history.Fault]string{
	history.Freeze:      " while its node was frozen",
	history.Slow:        " while it was still working",
	history.Delay:       " while it stood still",
	history.LateRequest: " while its request was held up",
}

func whatTookKey(e history.Event, owner history.Buyer) string {
	switch {
	case e.Kind == history.Expired:
		return fmt.Sprintf("%v's lease ended at %s", owner, seconds(e.At))
	case e.Fault == history.Failover:
		return fmt.Sprintf("%v failed over to a replica that lacked %v's key", e.Server, owner)
	case e.Fault == history.Restart:
		return fmt.Sprintf("%v restarted and forgot %v's key", e.Server, owner)
	case e.Fault == history.ClockJump:
		return fmt.Sprintf("%v's clock jumped and expired %v's key", e.Server, owner)
	default:
		return fmt.Sprintf("%v deleted %v's key", e.Buyer, owner)
	}
}

func lastExpiry(h *history.History, before int) int {
	for i, e := range slices.Backward(h.Events[:before]) {
		if e.Kind == history.Expired {
			return i
		}
	}
	return before
}

// whyStuck says what became of the buyer whose key is in the way.
func whyStuck(h *history.History, until int) string {
	ledger, names := ledgerAt(h, until), findLockKeys(h)
	owner, forEver := history.Nobody, ""
	if inside := ledger.Inside(); len(inside) > 0 {
		owner = inside[0]
	}
	for server := history.Server(1); int(server) <= h.Setup.Servers; server++ {
		if key, held := names.on(ledger, server); held {
			if owner = key.Owner; key.Expires == 0 {
				forEver = " and its key never expires"
			}
		}
	}
	if owner == history.Nobody {
		return "Nobody holds the lock and yet nobody takes it"
	}

	var node int
	var resent string
	fate := "%v was not told that it had the lock"
	for _, e := range h.Events[:until] {
		switch {
		case e.Kind == history.FaultBegan && e.Fault == history.Crash && e.Node == node:
			fate = "%v's node crashed with the lock"
		case e.Buyer != owner:
		case e.Kind == history.Arrived:
			node = e.Node
		case e.Kind == history.Applied && e.Request.Resent:
			resent = "After go-redis sent its command twice, "
		case e.Kind == history.Locking && e.Nested:
			fate = "%v's nested call waited for the lock that it held itself"
		case e.Kind == history.Acquired:
			fate = "%v never finished with the lock"
		case e.Kind == history.Released:
			fate = "%v's release left its key behind"
		}
	}
	return resent + strings.Replace(fate, "%v", owner.String(), 1) + forEver
}
