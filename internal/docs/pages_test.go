package docs_test

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/locklab/locklab/internal/catalog"
	"github.com/locklab/locklab/internal/cli"
	"github.com/locklab/locklab/internal/docs"
)

var update = flag.Bool("update", false, "rewrite what is generated in the Markdown pages")

// repositoryPages moves to the repository's root, where the pages' commands run.
func repositoryPages(t *testing.T) (repository fs.FS, pages []string) {
	t.Chdir("../..")
	repository = os.DirFS(".")
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return repository, pages
}

// locklab accepts a failure that comes with results, as when a search finds harm.
func locklab(ctx context.Context, line string) (string, error) {
	var stdout, stderr strings.Builder
	status := cli.Run(ctx, strings.Fields("locklab "+line), &stdout, &stderr)
	if status > 1 || stdout.Len() == 0 {
		return "", fmt.Errorf("status %d: %s", status, &stderr)
	}
	return stdout.String(), nil
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPagesAreFresh(t *testing.T) {
	repository, pages := repositoryPages(t)
	matrix, err := docs.RunMatrix(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	generator := docs.Generator{Repository: repository, Matrix: matrix, Locklab: locklab}
	for _, name := range pages {
		shown := read(t, name)
		fresh, err := generator.Refresh(t.Context(), name, shown)
		switch {
		case err != nil:
			t.Errorf("%s: %v", name, err)
		case fresh == shown:
		case *update:
			if err := os.WriteFile(name, []byte(fresh), 0o600); err != nil {
				t.Error(err)
			}
		default:
			t.Errorf("`make docs` rewrites this:\n%s", udiff.Unified(name, "now", shown, fresh))
		}
	}
}

func TestPagesHaveNoBrokenLinks(t *testing.T) {
	repository, pages := repositoryPages(t)
	for _, name := range pages {
		if err := docs.CheckLinks(repository, name); err != nil {
			t.Error(err)
		}
	}
}

func TestReadmeLinksEveryPageOfTheDocs(t *testing.T) {
	_, pages := repositoryPages(t)
	readme := read(t, "README.md")
	for _, name := range pages {
		if strings.HasPrefix(name, "docs/") && !strings.Contains(readme, "("+name) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

func TestEveryVersionHasAWholeLesson(t *testing.T) {
	t.Chdir("../..")
	for _, v := range catalog.Select(nil, false) {
		name := docs.LessonOf(v)
		lesson := read(t, name)
		for _, part := range []string{
			"## The problem", "## Predict", "generated: code", "generated: diff", "## The answer", "$ locklab trace",
			"generated: diagram", "## What is fixed, and what remains", "## Try it", "../../" + v.Folder() + "/lock.go",
		} {
			if !strings.Contains(lesson, part) {
				t.Errorf("%s lacks %q", name, part)
			}
		}
		if readme := v.Folder() + "/README.md"; !strings.Contains(read(t, readme), "(../"+name+")") {
			t.Errorf("%s has no link to %s", readme, name)
		}
	}
}

// A version of a reader's own, which the table of versions lacks, needs no link.
func TestEveryFormInTheTableIsLinkedFromItsLesson(t *testing.T) {
	t.Chdir("../..")
	table, listed := read(t, "docs/articles.md"), 0
	for _, v := range catalog.All {
		if !strings.Contains(table, "`"+v.Name+"`") {
			continue
		}
		if listed++; !strings.Contains(read(t, docs.LessonOf(v)), "../../"+v.Name+"/lock.go") {
			t.Errorf("%s has no link to %s", docs.LessonOf(v), v.Name)
		}
	}
	if t.Log(listed, "of", len(catalog.All)); listed == 0 {
		t.Error("docs/articles.md lists no version")
	}
}

// A search is left out, as it runs for as long as it is allowed, and so is a server.
var commandToTry = regexp.MustCompile(`(?m)^locklab ((?:compare|trace|diff) [^#\n]*)`)

func TestTheLessonsCommandsRun(t *testing.T) {
	_, pages := repositoryPages(t)
	tried := 0
	for _, name := range pages {
		if !strings.HasPrefix(name, "docs/lessons/") {
			continue
		}
		for _, command := range commandToTry.FindAllStringSubmatch(read(t, name), -1) {
			tried++
			if _, err := locklab(t.Context(), command[1]); err != nil {
				t.Errorf("%s: %s: %v", name, command[0], err)
			}
		}
	}
	if tried == 0 {
		t.Error("the lessons have no commands to try")
	}
}
