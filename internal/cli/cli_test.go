package cli_test

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/locklab/locklab/internal/catalog"
	"github.com/locklab/locklab/internal/cli"
	"github.com/locklab/locklab/internal/testserver"
	"github.com/locklab/locklab/race"
	"github.com/locklab/locklab/race/scenario"
	"github.com/locklab/locklab/race/trace"
	"github.com/locklab/locklab/race/verdict"
)

func run(ctx context.Context, line string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = cli.Run(ctx, strings.Fields("locklab "+line), &out, &errs)
	return out.String(), errs.String(), status
}

func mustRun(t testing.TB, line string) string {
	t.Helper()
	stdout, stderr, status := run(t.Context(), line)
	if status != 0 || stderr != "" {
		t.Fatalf("%s: status %d: %s", line, status, stderr)
	}
	return stdout
}

func TestCompareIsTheSameEveryTime(t *testing.T) {
	line, runs := "compare --all --stock 10 --buyers 20", 4
	if testserver.Soaking() {
		line, runs = "compare --all", 100
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	first := mustRun(t, line)
	for i := range runs {
		runtime.GOMAXPROCS(1 + i%2)
		if again := mustRun(t, line); again != first {
			t.Fatal(udiff.Unified("first", "again", first, again))
		}
	}
}

func TestCompareFitsAndHasNoColourInAPipe(t *testing.T) {
	out := mustRun(t, "compare v1 v7/sharedid v3/recursive v1/nolock --buyers 1500")
	for line := range strings.SplitSeq(out, "\n") {
		if utf8.RuneCountInString(line) > 100 || strings.Contains(line, "\x1b") {
			t.Errorf("%q", line)
		}
	}
}

func TestCompareJSON(t *testing.T) {
	var parsed struct{ Results []map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(mustRun(t, "compare v3 v4 --json")), &parsed); err != nil {
		t.Fatal(err)
	}
	if len(parsed.Results) != 2*len(scenario.All) {
		t.Fatalf("%d results", len(parsed.Results))
	}
	for field, want := range map[string]string{
		"version": `"v3_setnx"`, "scenario": `"crash"`, "verdict": `"harm"`, "sold": "0", "oversold": "0",
		"deadlocked": "2", "wrong_deletes": "0", "stalled": "0", "virtual_seconds": "300",
	} {
		if got := string(parsed.Results[1][field]); got != want {
			t.Errorf("%s is %s, want %s", field, got, want)
		}
	}
}

func TestEveryTraceIsShortAndMarksWhatMatters(t *testing.T) {
	for _, v := range catalog.All {
		for _, s := range scenario.All {
			line := "trace --json --stock 20 --buyers 40 " + v.Name + " " + s.Name
			var parsed struct {
				race.Result
				trace.Trace
			}
			if err := json.Unmarshal([]byte(mustRun(t, line)), &parsed); err != nil {
				t.Fatal(err)
			}
			marks := map[trace.Mark]bool{}
			for _, row := range parsed.Rows {
				marks[row.Mark] = true
			}
			faultDue := parsed.Verdict == verdict.OK && !s.Crowd && !s.Nested
			if len(parsed.Rows) > 26 || marks[trace.Harm] != (parsed.Verdict == verdict.Harm) || faultDue && !marks[trace.Fault] {
				t.Errorf("%s: %s in %d rows, with marks %v", line, parsed.Verdict, len(parsed.Rows), marks)
			}
		}
	}
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	want := mustRun(t, "trace v4_expire/twostep crash-gap")
	for _, typed := range []string{"V4/TwoStep CRASH-GAP", "./v4_expire/twostep/ crash-gap", `.\v4_expire\twostep\ crash-gap`} {
		if got := mustRun(t, "trace "+typed); got != want {
			t.Errorf("%s gives another trace", typed)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	var scenarios []string
	for _, s := range scenario.All {
		scenarios = append(scenarios, s.Name)
	}
	for line, want := range map[string]string{
		"compare v10":                           "v9_redlock/unfenced",
		"trace v4 crush":                        strings.Join(scenarios, ", "),
		"trace v4":                              "trace VERSION SCENARIO",
		"diff v1/nolock":                        "first version",
		"compare --stock -1":                    "--stock must be between 0 and",
		"compare --buyers 0":                    "--buyers must be between 1 and",
		"compare --buyers 99999999":             "--buyers must be between 1 and 20000",
		"trace v4 rush --nodes 65":              "--nodes must be between 1 and 64",
		"compare --buyers many":                 `"--buyers"`,
		"compare --seed -1":                     `"--seed"`,
		"compare --stock 999999999999999999999": `"--stock"`,
		"site":                                  "site DIR",
		"compair":                               "compare",
	} {
		if stdout, stderr, status := run(t.Context(), line); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, stdout %q, stderr %q; want 2 and %q", line, status, stdout, stderr, want)
		}
	}
}

func TestInterruptPrintsNoResults(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if stdout, _, status := run(ctx, "compare --buyers 20000"); status != 130 || stdout != "" {
		t.Errorf("status %d, stdout %q", status, stdout)
	}
}

func TestTraceOfRedislockNamesNoWaiterAsTheHolder(t *testing.T) {
	var story trace.Trace
	if err := json.Unmarshal([]byte(mustRun(t, "trace redislock slow --json")), &story); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(story.Rows, func(row trace.Row) bool { return strings.HasPrefix(row.What, "SUBSCRIBE") })
	if i < 0 || story.Rows[i].Lock != "A" {
		t.Errorf("%+v", story.Rows)
	}
}

func TestEveryCommandHasAnExampleAndCompletes(t *testing.T) {
	var check func(command string)
	check = func(command string) {
		help := mustRun(t, command+" --help")
		if !strings.Contains(help, "Examples:") {
			t.Errorf("locklab %s has no example", command)
		}
		_, listed, _ := strings.Cut(help, "Available Commands:\n")
		listed, _, _ = strings.Cut(listed, "\n\n")
		for line := range strings.Lines(listed) {
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				check(command + " " + name)
			}
		}
	}
	check("")

	for typed, want := range map[string]string{
		"compare v5 v": "v4_expire/twostep", "trace v5 l": "late-release", "explore v5 --faults f": "freeze", "exercise hint 0": "09_watchdog",
		"trace v5/w": "v5/watch", "explore v5 --faults crash,n": "crash,nested",
	} {
		if offered, _, _ := run(t.Context(), "__complete "+typed); !strings.Contains(offered, want) {
			t.Errorf("%q is completed with %q", typed, offered)
		}
	}
	if version := mustRun(t, "--version"); !strings.HasPrefix(version, "locklab version ") {
		t.Errorf("%q", version)
	}
}
