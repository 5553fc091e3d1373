package catalog

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/locklab/locklab/race"
)

// IsLesson reports whether v is a step in the story.
func (v Version) IsLesson() bool { return v.Name != Production.Name && v.Name != Lockless.Name }

// IsMain reports whether v is the finished form of a lesson's version.
func (v Version) IsMain() bool { return v.IsLesson() && !strings.Contains(v.Name, "/") }

// Short is the name without its folder's title: v4, or v4/twostep.
func (v Version) Short() string {
	folder, form, _ := strings.Cut(v.Name, "/")
	number, _, _ := strings.Cut(folder, "_")
	return path.Join(number, form)
}

// Select lists the named versions in the order of the story or, if none is
// named, v1 to v9. otherForms adds what is in the same folders or, if none is
// named, every other lock.
func Select(named []Version, otherForms bool) (selected []Version) {
	for _, v := range Runnable {
		wanted := slices.ContainsFunc(named, func(n Version) bool {
			return n.Name == v.Name || otherForms && n.Folder() == v.Folder()
		})
		if wanted || len(named) == 0 && v.Name != Lockless.Name && (otherForms || v.IsMain()) {
			selected = append(selected, v)
		}
	}
	return selected
}

// Folder holds all the forms of v.
func (v Version) Folder() string {
	folder, _, _ := strings.Cut(v.Name, "/")
	return folder
}

// Subjects gives versions as the harness takes them.
func Subjects(versions []Version) []race.Subject {
	subjects := make([]race.Subject, len(versions))
	for i, v := range versions {
		subjects[i] = v.Subject
	}
	return subjects
}

// Find accepts a name or a short name as a person or a shell would type it.
func Find(name string) (Version, error) {
	cleaned := path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
	var names []string
	for _, v := range Runnable {
		if strings.EqualFold(cleaned, v.Name) || strings.EqualFold(cleaned, v.Short()) {
			return v, nil
		}
		names = append(names, v.Name)
	}
	return Version{}, fmt.Errorf("unknown version %q; the versions are (v4 is short for v4_expire):\n  %s",
		name, strings.Join(names, "\n  "))
}

// FindAll is Find for each name.
func FindAll(names []string) ([]Version, error) {
	versions := make([]Version, len(names))
	for i, name := range names {
		var err error
		if versions[i], err = Find(name); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// Previous is the version that v builds on: the latest step or finished form
// before it or, for the first, the shop with no lock.
func (v Version) Previous() (Version, bool) {
	earlier := Runnable[:slices.IndexFunc(Runnable, func(other Version) bool { return other.Name == v.Name })]
	for _, other := range slices.Backward(earlier) {
		if other.IsMain() || other.isStep {
			return other, true
		}
	}
	return All[0], len(earlier) > 0
}

// Route leads to v, one idea at a time, from the finished form before it. For the
// first version it is only v.
func (v Version) Route() []Version {
	previous, ok := v.Previous()
	switch {
	case !ok:
		return []Version{v}
	case previous.isStep:
		return append(previous.Route(), v)
	default:
		return []Version{previous, v}
	}
}
