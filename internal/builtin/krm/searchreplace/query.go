package searchreplace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

type query struct {
	ByValue    string `json:"by-value"`
	ByRegexp   string `json:"by-value-regex"`
	ByPath     string `json:"by-path"`
	ByFilePath string `json:"by-file-path"`
	PutValue   string `json:"put-value"`
	PutComment string `json:"put-comment"`

	regexp  *regexp.Regexp
	pattern []string // ByPath's elements
	// target is set if the query names one field by its path alone and gives it a value.
	target *dotpath.Path
}

func readQuery(config *resource.Resource) (*query, error) {
	q := &query{}
	if config == nil {
		return q, nil
	}
	err := config.Root.Get("data").DecodeStrict(q)
	switch {
	case err != nil:
		return nil, err
	case q.ByValue != "" && q.ByRegexp != "":
		return nil, errors.New("give by-value or by-value-regex, but not both")
	case !doublestar.ValidatePattern(q.ByFilePath):
		return nil, fmt.Errorf("by-file-path %q is a malformed pattern", q.ByFilePath)
	}
	if q.ByRegexp != "" {
		if q.regexp, err = regexp.Compile(q.ByRegexp); err != nil {
			return nil, fmt.Errorf("by-value-regex: %w", err)
		}
	}
	q.pattern = strings.Split(q.ByPath, ".")
	if q.PutValue != "" && q.ByValue+q.ByRegexp == "" && !strings.ContainsAny(q.ByPath, "*[") && !slices.Contains(q.pattern, "") {
		target, err := dotpath.Parse(q.pattern, dotpath.Single)
		if err != nil {
			return nil, krm.Refusal(krm.MalformedPath, fmt.Errorf("by-path: %w", err))
		}
		q.target = &target
	}
	return q, nil
}

func (q *query) matchesScalar(path []yamltree.PathStep, value string) bool {
	switch {
	case q.ByValue != "" && q.ByValue != value, q.regexp != nil && !q.regexp.MatchString(value):
		return false
	case q.ByPath == "":
		return q.ByValue != "" || q.regexp != nil
	}
	return q.matchesPath(path)
}

// matchesPath compares paths as text, so a dot in a key also divides elements.
func (q *query) matchesPath(path []yamltree.PathStep) bool {
	if q.ByPath == "" {
		return false
	}
	elements := strings.Split(dotpath.Format(path), ".")
	// After a mismatch, the last "**" takes one more element and matching resumes behind it.
	next, resume, swallowed := 0, -1, 0
	for i := 0; i < len(elements); {
		switch {
		case next < len(q.pattern) && q.pattern[next] == "**":
			next, resume, swallowed = next+1, next+1, i
		case next < len(q.pattern) && matchesElement(q.pattern[next], elements[i]):
			next, i = next+1, i+1
		case resume >= 0:
			swallowed++
			next, i = resume, swallowed
		default:
			return false
		}
	}
	return !slices.ContainsFunc(q.pattern[next:], func(rest string) bool { return rest != "**" })
}

// matchesElement compares one element, such as "ports[0]", with a pattern in
// which "*" may stand for the name, the index or both.
func matchesElement(pattern, element string) bool {
	if pattern == "*" || pattern == element {
		return true
	}
	want, got := strings.Split(pattern, "["), strings.Split(element, "[")
	return len(want) > 1 && len(got) > 1 && (want[0] == "*" || want[0] == got[0]) && (want[1] == "*]" || want[1] == got[1])
}

var groupReference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[0-9]+\}`) })

// expand fills ${1}, ${2} and so on with the groups that by-value-regex captures in a value.
func (q *query) expand(template, value string) (string, error) {
	if q.regexp == nil {
		return template, nil
	}
	var err error
	groups, size := q.regexp.FindStringSubmatch(value), len(template)
	text := groupReference().ReplaceAllStringFunc(template, func(reference string) string {
		number, _ := strconv.Atoi(strings.Trim(reference, "${}"))
		if number < 1 || number >= len(groups) {
			err = fmt.Errorf("by-value-regex has no group for %s", reference)
			return ""
		}
		size += len(groups[number])
		if size > limit.MaxText {
			err = limit.ErrTooLong
			return ""
		}
		return groups[number]
	})
	return text, err
}
