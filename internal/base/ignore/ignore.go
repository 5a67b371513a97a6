// Package ignore matches paths against patterns in the format of .gitignore, or asks git what it ignores.
package ignore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxSize is small, since each path is tried against each pattern.
const maxSize = 1 << 20

// Rules is a list of patterns, of which the last that matches decides.
type Rules []rule

type rule struct {
	glob             string
	negated, dirOnly bool
}

// Parse reads one pattern from each line.
func Parse(text string) (rules Rules, err error) {
	if len(text) > maxSize {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxSize>>20)
	}
	for number, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.dirOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if inside, ok := strings.CutSuffix(line, "/**"); ok {
			line = inside + "/*/**" // not the folder itself
		}
		r.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(strings.TrimPrefix(line, "./"), "/"))
		if !doublestar.ValidatePattern(r.glob) {
			return nil, fmt.Errorf("line %d: the pattern is malformed", number+1)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// Ignores reports whether a slash-separated path is ignored. The caller skips what is inside an ignored folder.
func (rules Rules) Ignores(name string, isDir bool) bool {
	ignored, _ := rules.Decide(name, isDir)
	return ignored
}

// Decide is [Rules.Ignores], and also reports whether a pattern with "!" is what keeps the path.
func (rules Rules) Decide(name string, isDir bool) (ignored, excepted bool) {
	for _, r := range rules {
		if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.glob, name) {
			ignored, excepted = !r.negated, r.negated
		}
	}
	return ignored, excepted
}

// HasExceptions reports whether any pattern starts with "!".
func (rules Rules) HasExceptions() bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return r.negated })
}
