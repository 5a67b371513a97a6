package functionconfig

import (
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/fnpipe/fnpipe/function"
)

// anyTag matches literal tags and prereleases too, which as a constraint it would not.
const anyTag = "*"

// Tags are what an executor of a FunctionConfig serves: exact versions, floating
// versions, semver constraints and literal tags.
//
// A floating version such as "v0.4" is a range, unless the list also has an exact
// version in that range. It is then only another name for that version.
type Tags []string

// Admits reports whether a release, given as a version or a literal tag, is served.
func (t Tags) Admits(release string) bool {
	return slices.ContainsFunc(t, func(tag string) bool {
		return tag == anyTag || tag == release || tag != "" && !t.isAlias(tag) && function.Tag(tag).Admits(release)
	})
}

func (t Tags) isAlias(tag string) bool {
	selector := function.Tag(tag)
	return !isExact(tag) && !selector.IsConstraint() &&
		slices.ContainsFunc(t, func(other string) bool { return isExact(other) && selector.Admits(other) })
}

// Releases lists the releases that are served, as far as they can be named: the
// listed versions and tags, then each wanted one that only a range admits.
func (t Tags) Releases(wanted ...string) (releases []string) {
	for _, tag := range slices.Concat(t, wanted) {
		if tag != "" && !function.Tag(tag).IsConstraint() && !t.isAlias(tag) && t.Admits(tag) && !slices.Contains(releases, tag) {
			releases = append(releases, tag)
		}
	}
	return releases
}

// Shared returns a release that both t and a step's tag admit, if there is one.
func (t Tags) Shared(tag function.Tag) (release string, ok bool) {
	if tag == "" {
		tag = anyTag
	}
	return t.overlap(Tags{string(tag)})
}

// overlap tries the tags themselves, then the versions at and next to each bound:
// where two ranges meet, their lowest shared version is one of those.
func (t Tags) overlap(other Tags) (release string, ok bool) {
	both := slices.Concat(t, other)
	probes := slices.DeleteFunc(slices.Clone(both), func(tag string) bool { return function.Tag(tag).IsConstraint() })
	for _, tag := range both {
		for bound := range strings.FieldsFuncSeq(tag, func(r rune) bool { return strings.ContainsRune("<>=!~^,| ", r) }) {
			if v, err := semver.NewVersion(strings.TrimRight(bound, ".xX*")); err == nil {
				probes = append(probes, "v"+v.String(), "v"+v.IncPatch().String(), "v"+v.IncMinor().String(), "v"+v.IncMajor().String())
			}
		}
	}
	for _, probe := range append(probes, "v0.0.0") {
		if t.Admits(probe) && other.Admits(probe) {
			return probe, true
		}
	}
	return "", false
}

func (t Tags) validate() error {
	if len(t) == 0 {
		return errors.New("give at least one tag")
	}
	for _, tag := range t {
		if _, err := function.ByID("any", tag); err != nil {
			return err
		}
	}
	return nil
}

func isExact(tag string) bool { return function.Tag(tag).Version() != nil }
