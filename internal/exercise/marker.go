package exercise

import (
	"context"
	"crypto/sha256"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Marker marks answers. Close it afterwards.
type Marker struct {
	Course
	// Seed drives the search and the order of events.
	Seed uint64
	// TimeLimit bounds one answer's run. It only ends code that would not end.
	TimeLimit time.Duration
	// SolvedDir, if set, is where to note solved answers, which MarkAll then takes
	// on trust. It is for a student's own list, never for grading.
	SolvedDir string
	// Progress, if set, is called with the count of answers marked.
	Progress func(marked int)

	prepare   sync.Once
	workspace string
	failure   error

	hash        sync.Once
	harnessHash [sha256.Size]byte
	hashFailure error
}

// DefaultTimeLimit is some thirty times what a right answer needs.
const DefaultTimeLimit = time.Minute

// Untouched is the problem with an answer that is still the starter.
const Untouched = "not started"

// MarkAll gives a row of marks for each submission. It uses every core. An error
// is the marker's own: whatever is wrong with an answer goes into its mark.
func (m *Marker) MarkAll(ctx context.Context, submissions []Submission, exercises []Exercise) ([][]Mark, error) {
	marks := make([][]Mark, len(submissions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var marked atomic.Int64
	for i, submission := range submissions {
		marks[i] = make([]Mark, len(exercises))
		for j, e := range exercises {
			group.Go(func() (err error) {
				marks[i][j], err = m.mark(ctx, submission, e, true)
				if m.Progress != nil {
					m.Progress(int(marked.Add(1)))
				}
				return err
			})
		}
	}
	return marks, group.Wait()
}

// Check marks one answer, and runs even an untouched one to show how it fails.
func (m *Marker) Check(ctx context.Context, submission Submission, e Exercise) (Mark, error) {
	return m.mark(ctx, submission, e, false)
}

func (m *Marker) mark(ctx context.Context, submission Submission, e Exercise, inBulk bool) (Mark, error) {
	starter, err := m.Starter(e)
	if err != nil {
		return Mark{}, err
	}
	answer, problem := submission.answer(e)
	switch {
	case problem != nil:
		return e.unmarkable(problem.Error()), ctx.Err()
	case inBulk && answer == starter:
		return e.unmarkable(Untouched), ctx.Err()
	case e.challenge != nil:
		return e.markSchedule(ctx, answer)
	default:
		return m.markAndRemember(ctx, e, answer, inBulk)
	}
}

// harness writes out the clean copy, the first time that it is needed.
func (m *Marker) harness(ctx context.Context) (string, error) {
	m.prepare.Do(func() { m.failure = m.writeHarness(ctx) })
	return m.workspace, m.failure
}

func (m *Marker) writeHarness(ctx context.Context) error {
	files, err := m.packageFiles(judgeFolder)
	if err != nil {
		return err
	}
	if m.workspace, err = os.MkdirTemp("", "locklab-"); err != nil {
		return err
	}
	if err := writeFiles(m.workspace, files); err != nil {
		return err
	}
	// If this fails, so would every answer, and not by any fault of the students.
	return goBuild(ctx, m.workspace, "./"+judgeFolder)
}

// Close removes the marker's temporary files.
func (m *Marker) Close() error { return os.RemoveAll(m.workspace) }

func writeFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
