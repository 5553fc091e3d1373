// Package exercise lists the exercises and marks answers to them.
package exercise

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/locklab/locklab/race"
	"github.com/locklab/locklab/race/history"
	"github.com/locklab/locklab/race/verdict"
	v3 "github.com/locklab/locklab/v3_setnx"
	v4 "github.com/locklab/locklab/v4_expire"
	v6 "github.com/locklab/locklab/v6_lua"
	v8 "github.com/locklab/locklab/v8_watchdog"
)

// An Exercise is answered in one file: a schedule, or Go.
type Exercise struct {
	// Name is its folder's, and its file's.
	Name  string
	Title string
	// Properties earn the points, ten in all. The rest count only if the first holds.
	Properties []Property

	challenge *challenge
	// tests is the call of package judge that gives a test for each property.
	tests string
	// ownLoop bars package lock, whose renewal loop would be the answer.
	ownLoop bool
}

// A Property is something that must be true of an answer.
type Property struct {
	Name   string `json:"name"`
	Points int    `json:"points"`
}

var (
	harmInFewSteps = []Property{{"does the harm, by the rules", 6}, {"is within the step limit", 4}}
	storyAndSearch = []Property{{"passes the public tests", 5}, {"survives the search", 5}}
)

// All lists the exercises, easiest first.
var All = []Exercise{
	{Name: "01_outlast_the_lease", Title: "Break it: make v6 oversell just by waiting", Properties: harmInFewSteps,
		challenge: &challenge{race.OnOneRedis(v6.New), verdict.Oversold, nil, 3}},
	{Name: "02_key_from_the_past", Title: "Break it: deadlock v3 with nobody dead", Properties: harmInFewSteps,
		challenge: &challenge{race.OnOneRedis(v3.New), verdict.Deadlocked, []history.Fault{history.Failover, history.Restart}, 2}},
	{Name: "03_release_twice", Title: "Break it: make v4 delete another's lock at once", Properties: harmInFewSteps,
		challenge: &challenge{race.OnOneRedis(v4.New), verdict.WrongDelete, []history.Fault{history.LostRequest, history.LostReply}, 4}},
	{Name: "04_late_write", Title: "Break it: make v8 oversell with its lock intact", Properties: harmInFewSteps,
		challenge: &challenge{race.OnOneRedis(v8.New), verdict.Oversold, []history.Fault{history.LateRequest}, 2}},

	{Name: "05_stuck_waiters", Title: "Find the bug: whoever loses waits for ever", Properties: storyAndSearch,
		tests: "PlainLock(Lock)"},
	{Name: "06_tidy_losers", Title: "Find the bug: a crowd oversells", Properties: storyAndSearch,
		tests: "PlainLock(Lock)"},
	{Name: "07_wait_limit", Title: "Find the bug: a short wait breaks the lock", Properties: storyAndSearch,
		tests: "WaitLimit(Lock)"},
	{Name: "08_late_unlock", Title: "Find the bug: a late unlock goes wrong", Properties: storyAndSearch,
		tests: "LateUnlock(Lock)"},

	{Name: "09_watchdog", Title: "Build it: a watchdog", tests: "Watchdog(Watch)", ownLoop: true,
		Properties: []Property{{"renews, stops and reports a refusal", 4}, {"survives an error", 3}, {"gives up in time", 3}}},
	{Name: "10_cache", Title: "Build it: a cache that one caller rebuilds", tests: "Cache(Get)",
		Properties: []Property{{"rebuilds once for a crowd", 4}, {"rebuilds once in any order", 3}, {"survives a crash", 3}}},
	{Name: "11_reentry", Title: "Build it: re-entry that survives a lost reply", Properties: storyAndSearch,
		tests: "Reentry(Lock)"},
	{Name: "12_quorum", Title: "Build it: a lock on a majority", Properties: storyAndSearch,
		tests: "Quorum(Lock)"},
	{Name: "13_fence", Title: "Build it: a fence without Lua", Properties: storyAndSearch,
		tests: "Fence(Read, Write)"},
}

// File is the name of the file that holds the answer.
func (e Exercise) File() string {
	if e.challenge != nil {
		return e.Name + ".txt"
	}
	return e.Name + ".go"
}

// Find accepts an exercise's number, its name, or a path that ends in either.
func Find(name string) (Exercise, error) {
	typed := path.Base(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), `\`, "/"))
	var names []string
	for _, e := range All {
		number, words, _ := strings.Cut(e.Name, "_")
		if typed == e.Name || typed == e.File() || typed == words || typed == number || "0"+typed == number {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return Exercise{}, fmt.Errorf("unknown exercise %q; give the number or the name of one of:\n  %s", name, strings.Join(names, "\n  "))
}

// FindAll finds each exercise once, or all of them if there are no names.
func FindAll(names []string) (exercises []Exercise, err error) {
	wanted := map[string]bool{}
	for _, name := range names {
		e, err := Find(name)
		if err != nil {
			return nil, err
		}
		wanted[e.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(All), func(e Exercise) bool { return len(names) > 0 && !wanted[e.Name] }), nil
}
