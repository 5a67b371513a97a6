package function

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Tag selects releases. It is an exact version ("v0.4.1"), a floating version
// ("v0.4"), a semver constraint ("~0.4"), a literal tag ("latest"), or empty for any.
type Tag string

// Version returns the version that an exact tag such as "v0.4.1" names, or nil.
func (t Tag) Version() *semver.Version {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(string(t), "v"))
	if err != nil {
		return nil
	}
	return version
}

// IsConstraint reports whether the tag is a range, and so no tag that a registry could have.
func (t Tag) IsConstraint() bool {
	if t == "" || t.Version() != nil || t.isFloating() {
		return false
	}
	if _, err := semver.NewVersion(string(t)); err == nil {
		return false // such as v1.2-rc
	}
	_, err := semver.NewConstraint(string(t))
	return err == nil
}

// IsLiteral reports whether the tag is a name, such as "latest", that says nothing of versions.
func (t Tag) IsLiteral() bool {
	return t != "" && t.Version() == nil && !t.isFloating() && !t.IsConstraint()
}

func (t Tag) isFloating() bool {
	major, minor, hasMinor := strings.Cut(strings.TrimPrefix(string(t), "v"), ".")
	isNumber := func(text string) bool { return text != "" && len(text) < 6 && strings.Trim(text, digits) == "" }
	return isNumber(major) && (!hasMinor || isNumber(minor))
}

// Admits reports whether a release, given as a version or a literal tag, is one that t selects.
func (t Tag) Admits(release string) bool {
	if t == "" || string(t) == release {
		return true
	}
	version := Tag(release).Version()
	if version == nil {
		return false
	}
	if exact := t.Version(); exact != nil {
		return exact.Equal(version)
	}
	if t.isFloating() {
		return version.Prerelease() == "" && strings.HasPrefix(version.String(), strings.TrimPrefix(string(t), "v")+".")
	}
	constraint, err := semver.NewConstraint(string(t))
	return err == nil && !strings.Contains(release, "-git-") && constraint.Check(version)
}

func (t Tag) isOCI() bool {
	return t != "" && len(t) <= 128 && t[0] != '.' && t[0] != '-' && strings.Trim(string(t), lowercase+uppercase+digits+"._-") == ""
}

func (t Tag) validate() error {
	if t == "" || t.isOCI() || t.Version() != nil || t.IsConstraint() {
		return nil
	}
	return fmt.Errorf("tag %q is neither a version, a semver constraint nor an image tag", string(t))
}
