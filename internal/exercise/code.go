package exercise

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locklab/locklab/internal/exercise/judge"
	"github.com/locklab/locklab/internal/gosource"
)

const judgeFolder = "internal/exercise/judge"

// allowedImports have no way to the files, the environment or the results. Nor
// is math/rand among them: a run with random pauses would not repeat.
var allowedImports = []string{
	"cmp", "context", "crypto/rand", "encoding/hex", "errors", "fmt", "log", "maps", "math", "slices",
	"strconv", "strings", "sync", "sync/atomic", "time",
	"github.com/google/uuid", "github.com/redis/go-redis/v9", module + "/lock",
}

// A package that mentions go-redis's client makes the compiler write a wrapper
// for each of its methods, which takes seconds. So only the answer's does.
const (
	testsFile = `package answer

import locklabJudge "` + module + "/" + judgeFolder + `"

func LocklabMain() { locklabJudge.Main(locklabJudge.%s) }
`
	mainFile = `package main

import "` + module + `/%s/answer"

func main() { answer.LocklabMain() }
`
)

// markCode builds an answer into a program of its own, and runs it.
func (m *Marker) markCode(ctx context.Context, e Exercise, answer string) (Mark, error) {
	if problem := e.checkImports(answer); problem != nil {
		return e.unmarkable(problem.Error()), ctx.Err()
	}
	workspace, err := m.harness(ctx)
	if err != nil {
		return Mark{}, fmt.Errorf("building the harness: %w", err)
	}
	dir, err := os.MkdirTemp(workspace, "run")
	if err != nil {
		return Mark{}, err
	}
	defer os.RemoveAll(dir)
	if err := writeFiles(dir, map[string][]byte{
		"answer/" + e.File(): []byte(answer),
		"main.go":            fmt.Appendf(nil, mainFile, filepath.Base(dir)),
		"answer/tests.go":    fmt.Appendf(nil, testsFile, e.tests),
	}); err != nil {
		return Mark{}, err
	}

	failures, problem := m.buildAndRun(ctx, dir)
	if problem != nil {
		return e.unmarkable(problem.Error()), ctx.Err()
	}
	return e.markOf(failures), nil
}

func (e Exercise) checkImports(answer string) error {
	imports, err := gosource.Imports(e.File(), answer)
	if err != nil {
		return fmt.Errorf("it does not compile: %w", err)
	}
	allowed := allowedImports
	if e.ownLoop {
		allowed = slices.DeleteFunc(slices.Clone(allowed), func(name string) bool { return name == module+"/lock" })
	}
	for _, imported := range imports {
		if !slices.Contains(allowed, imported) {
			return fmt.Errorf("it imports %s; this answer may import only %s", imported, strings.Join(allowed, ", "))
		}
	}
	return nil
}

func (m *Marker) buildAndRun(ctx context.Context, dir string) (failures []*judge.Failure, problem error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.TimeLimit, fmt.Errorf("it was still running after %v", m.TimeLimit))
	defer cancel()
	program, results := filepath.Join(dir, "judge.exe"), filepath.Join(dir, "results.json")
	if err := goBuild(ctx, dir, "-ldflags=-s -w", "-o", program, "."); err != nil {
		return nil, fmt.Errorf("it does not compile:\n%w", err)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := &cappedOutput{overflow: func() { stop(fmt.Errorf("it printed more than %d KiB", maxOutput>>10)) }}
	cmd := exec.CommandContext(ctx, program, strconv.FormatUint(m.Seed, 10), results)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{}, output, output
	_ = cmd.Run() // the results, or the lack of them, say how it went

	report, err := os.ReadFile(results)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case cmd.ProcessState.ExitCode() == judge.ExitMemory:
		return nil, fmt.Errorf("it used more than %d MiB of memory", judge.MaxMemory>>20)
	case err != nil:
		return nil, errors.New("it ended before the tests did" + crashIn(string(output.text)))
	}
	return failures, json.Unmarshal(report, &failures)
}

var (
	crashLine  = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	answerLine = regexp.MustCompile(`/answer/(\S+\.go:\d+)`)
	// The compiler names the temporary folders, which mean nothing to a student.
	buildNoise = regexp.MustCompile(`(?m)^#.*\n|\S*tests\.go:\d+:\d+: |^\S*answer[/\\]|` + regexp.QuoteMeta(module) + `/run\d+/`)
)

func crashIn(output string) (crash string) {
	if cause := crashLine.FindString(output); cause != "" {
		crash = ": " + cause
	}
	if line := answerLine.FindStringSubmatch(output); line != nil {
		crash += ", at " + line[1]
	}
	return crash
}

func goBuild(ctx context.Context, dir string, args ...string) error {
	// -trimpath lets the build cache serve every copy of the harness. The Makefile
	// has the same flags, so `make build` has compiled most of it.
	build := []string{"build", "-trimpath", "-gcflags=" + module + "/...=-l -dwarf=false", "-buildvcs=false"}
	cmd := exec.CommandContext(ctx, "go", append(build, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=", "CGO_ENABLED=0", "GOOS=", "GOARCH=")
	output, err := cmd.CombinedOutput()
	if text := strings.TrimSpace(buildNoise.ReplaceAllString(string(output), "")); err != nil && text != "" {
		return errors.New(text)
	}
	return err
}

const maxOutput = 1 << 20

type cappedOutput struct {
	text     []byte
	overflow func()
}

func (o *cappedOutput) Write(data []byte) (int, error) {
	if len(o.text)+len(data) > maxOutput {
		o.overflow()
	} else {
		o.text = append(o.text, data...)
	}
	return len(data), nil
}
