package exercise_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/locklab/locklab"
	"github.com/locklab/locklab/internal/exercise"
)

var course = exercise.Course{Source: locklab.Harness}

const solutions = "../../exercises/solutions"

func newMarker(t *testing.T, seed uint64) *exercise.Marker {
	marker := &exercise.Marker{Course: course, Seed: seed, TimeLimit: 5 * time.Minute}
	t.Cleanup(func() { must(t, marker.Close()) })
	return marker
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func markFolder(t *testing.T, dir string, seed uint64, names ...string) []exercise.Mark {
	t.Helper()
	exercises, err := exercise.FindAll(names)
	must(t, err)
	marks, err := newMarker(t, seed).MarkAll(t.Context(), []exercise.Submission{exercise.Open(dir)}, exercises)
	must(t, err)
	return marks[0]
}

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func solutionOf(t *testing.T, name string) string {
	e, err := exercise.Find(name)
	must(t, err)
	text, err := course.Solution(e)
	must(t, err)
	return text
}

func TestBothRightAnswersEarnFullMarks(t *testing.T) {
	for dir, seed := range map[string]uint64{solutions: 1, "testdata/another": 2718} {
		for _, mark := range markFolder(t, dir, seed) {
			if mark.Points != 10 || mark.OutOf != 10 {
				t.Errorf("%s/%s: %d of %d: %s", dir, mark.Exercise, mark.Points, mark.OutOf, mark.FirstFailure())
			}
		}
	}
}

func TestOnlyTheVeryAnswerThatWasSolvedIsTakenOnTrust(t *testing.T) {
	e, err := exercise.Find("5")
	must(t, err)
	marker := newMarker(t, 1)
	marker.SolvedDir = t.TempDir()
	isFull := func(answer string) bool {
		submission := exercise.Open(folderOf(t, map[string]string{e.File(): answer}))
		marks, err := marker.MarkAll(t.Context(), []exercise.Submission{submission}, []exercise.Exercise{e})
		must(t, err)
		return marks[0][0].Full()
	}
	solution := solutionOf(t, "5")
	solved := isFull(solution)
	marker.TimeLimit = time.Nanosecond // so nothing that is built can pass
	if again, changed := isFull(solution), isFull(solution+"// changed\n"); !solved || !again || changed {
		t.Errorf("full marks: at first %t, again %t, once changed %t", solved, again, changed)
	}
}

func TestEveryStarterFailsForItsOwnReason(t *testing.T) {
	reasons := []string{
		"oversold is 0", "deadlocked is 0", "wrong deletes is 0", "oversold is 0",
		"would wait for ever", "deleted A's lock without ever having held it", "want lock.ErrHeld", "the server has failed: redis: nil",
		"0 renewals", "rebuilt 2 times", "not written yet", "not written yet", "Token 9's write after token 10's read",
	}
	marker := newMarker(t, 1)
	for i, e := range exercise.All {
		t.Run(e.Name, func(t *testing.T) {
			t.Parallel()
			starter, err := course.Starter(e)
			must(t, err)
			mark, err := marker.Check(t.Context(), exercise.Open(folderOf(t, map[string]string{e.File(): starter})), e)
			must(t, err)
			if mark.Points != 0 || mark.Problem != "" || !strings.Contains(mark.FirstFailure(), reasons[i]) {
				t.Errorf("%d points: %s; want %q", mark.Points, mark.FirstFailure(), reasons[i])
			}
			if hints, err := course.Hints(e); err != nil || len(hints) != 3 {
				t.Errorf("%d hints, %v", len(hints), err)
			}
		})
	}
}

func TestAnswersFittedToThePublicTestsLoseTheRest(t *testing.T) {
	marks := markFolder(t, "testdata/fitted", 5, "5", "8", "9", "10", "11", "12", "13")
	for _, mark := range marks {
		if first := mark.Results[0]; !first.Passed || mark.Points != first.Points {
			t.Errorf("%s: %d points: %s", mark.Exercise, mark.Points, mark.FirstFailure())
		}
	}
	if again := markFolder(t, "testdata/fitted", 5, "11"); !reflect.DeepEqual(again[0].Results, marks[4].Results) {
		t.Errorf("the same seed gave %+v, and then %+v", marks[4], again[0])
	}
}

func TestAnswersThatEarnNothingSayWhy(t *testing.T) {
	lockOf := func(imports, body string) string {
		return `package answer
import ("context"; "time"; "github.com/redis/go-redis/v9"; ` + imports + `)
func nothing(context.Context) error { return nil }
func Lock(ctx context.Context, rdb redis.UniversalClient, name string, ttl time.Duration) (func(context.Context) error, error) {
` + body + "\n}"
	}
	for name, test := range map[string]struct{ source, reason string }{
		"emptied":         {" \n", "is empty"},
		"no function":     {"package answer", "undefined: Lock"},
		"a syntax error":  {lockOf("", "return ("), "does not compile:\n05_stuck_waiters.go:6"},
		"does nothing":    {lockOf("", "return nothing, nil"), "overwrote"},
		"always refuses":  {lockOf("", "return nil, context.Canceled"), "turned away"},
		"never releases":  {lockOf("", "for !rdb.SetNX(ctx, name, 1, ttl).Val() && ctx.Err() == nil { time.Sleep(time.Second) }; return nothing, nil"), "sat out"},
		"exits early":     {lockOf(`"os"`, "os.Exit(0); return nil, nil"), "it imports os"},
		"prints a report": {lockOf(`"fmt"; "log"`, `fmt.Println("[null,null]"); log.Fatal(); return nil, nil`), "ended before the tests did"},
		"panics":          {lockOf("", `panic("oh no")`), "panicked: oh no at answer/05_stuck_waiters.go:5"},
		"panics aside":    {lockOf("", `go func() { panic("oh no") }(); select {}`), "panic: oh no, at 05_stuck_waiters.go:5"},
		"hogs memory":     {lockOf("", "var kept [][]byte; for { kept = append(kept, make([]byte, 1<<20)) }"), "more than 512 MiB"},
		"floods":          {lockOf(`"fmt"`, `for { fmt.Print("all work and no play\n") }`), "printed more than"},
		"loops":           {lockOf("", "for {}"), "never stops running at answer/05_stuck_waiters.go"},
		"is huge":         {strings.Repeat("// more\n", 1<<14), "larger than 64 KiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := folderOf(t, map[string]string{"05_stuck_waiters.go": test.source, "01_outlast_the_lease.txt": solutionOf(t, "1")})
			marks := markFolder(t, dir, 1, "1", "5")
			if !marks[0].Full() || marks[1].Points != 0 || !strings.Contains(marks[1].FirstFailure(), test.reason) {
				t.Errorf("%d and %d points: %s; want %q", marks[0].Points, marks[1].Points, marks[1].FirstFailure(), test.reason)
			}
		})
	}
}

func TestSchedulesMustKeepTheRules(t *testing.T) {
	for text, want := range map[string]int{
		"A runs until it has read the stock\nA freezes for 45 s": 0,
		"nested\nA proceeds": 0,
		"A flies":            0,
		"A proceeds\n" + solutionOf(t, "1")[len("schedule 1\n"):]: 6,
	} {
		if mark := markFolder(t, folderOf(t, map[string]string{"01_outlast_the_lease.txt": text}), 1, "1")[0]; mark.Points != want {
			t.Errorf("%q: %d points, want %d: %s", text, mark.Points, want, mark.FirstFailure())
		}
	}
}

func TestSubmissionsAsStudentsSendThem(t *testing.T) {
	windows := func(name string) string { return "\ufeff" + strings.ReplaceAll(solutionOf(t, name), "\n", "\r\n") }
	dir := folderOf(t, map[string]string{
		"作业 1/final version/01_Outlast_The_Lease.TXT": windows("1"),
		"作业 1/05/05_stuck_waiters.go":                 windows("5"),
		"作业 1/05/cheat_test.go":                       "not even Go",
		"作业 1/_harness/x/05_stuck_waiters.go":         "the checker's own copy",
		"__MACOSX/05_stuck_waiters.go":                "not an answer",
		"old/02_key_from_the_past.txt":                windows("2"),
		"new/02_key_from_the_past.txt":                windows("2"),
	})
	marks := markFolder(t, dir, 1, "1", "2", "3", "5")
	both := marks[1].Problem
	if !marks[0].Full() || !marks[3].Full() || !strings.Contains(marks[2].Problem, "there is no 03_") ||
		!strings.Contains(both, filepath.Join("old", "02")) || !strings.Contains(both, filepath.Join("new", "02")) {
		t.Errorf("%+v", marks)
	}
}

func TestHandoutStandsAloneAndGivesNothingAway(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my homework")
	must(t, course.Handout(dir))
	if course.Handout(dir) == nil {
		t.Error("it wrote over a folder that was in use")
	}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		for _, e := range exercise.All {
			_, body, _ := strings.Cut(solutionOf(t, e.Name), "\n")
			if strings.Contains(string(text), body) || strings.Contains(name, "v9_") || strings.Contains(name, "testdata") {
				t.Errorf("%s gives %s away", name, e.Name)
			}
		}
		return err
	}))
	for _, mark := range markFolder(t, dir, 1) {
		if mark.Points != 0 || mark.Problem != exercise.Untouched {
			t.Errorf("untouched, %s has %d points: %s", mark.Exercise, mark.Points, mark.Problem)
		}
	}

	must(t, os.WriteFile(filepath.Join(dir, "06_tidy_losers", "06_tidy_losers.go"), []byte(solutionOf(t, "6")), 0o600))
	for _, step := range []struct{ line, want string }{
		{"build ./05_stuck_waiters .", ""}, {"run . check 6", "10 of 10"}, {"run . check 1", "0 of 10"},
		{"run . hint 1 2", "Hint 2 of 3"}, {"run . solution 1", "has no solutions"},
	} {
		cmd := exec.CommandContext(t.Context(), "go", strings.Fields(step.line)...)
		cmd.Dir = dir
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), step.want) || step.want == "" && len(out) > 0 {
			t.Errorf("go %s:\n%s", step.line, out)
		}
	}
}
