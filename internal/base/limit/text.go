// Package limit stops work whose result would dwarf its input, before the
// memory is asked for: Go cannot recover from running out.
package limit

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// MaxText is the size in bytes of the longest string that a builtin makes.
	MaxText = 64 << 20
	// MaxSource is the size in bytes of the longest script or template.
	MaxSource = 2 << 20
)

// ErrTooLong is the error for a string over [MaxText].
var ErrTooLong = fmt.Errorf("the result is over the limit of %d MiB", MaxText>>20)

// Text refuses a string of size bytes. A float is what a product of sizes cannot overflow.
func Text(size float64) error {
	if size > MaxText {
		return ErrTooLong
	}
	return nil
}

// Source refuses a script or template that is too long to parse.
func Source(text string) error {
	if len(text) > MaxSource {
		return fmt.Errorf("the source is longer than the limit of %d MiB", MaxSource>>20)
	}
	return nil
}

// Replacement refuses to replace each old in text if the result would be too long.
func Replacement(text, old, replacement string) error {
	if len(replacement) <= len(old) {
		return nil
	}
	return Text(float64(len(text)) + float64(strings.Count(text, old))*float64(len(replacement)-len(old)))
}

// ReplaceAll is [strings.ReplaceAll] within [MaxText].
func ReplaceAll(text, old, replacement string) (string, error) {
	if err := Replacement(text, old, replacement); err != nil {
		return "", err
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

// RegexpReplacement is [Replacement] for a pattern. It takes each $ in the
// template to stand for the whole match, which no group is longer than.
func RegexpReplacement(re *regexp.Regexp, text, template string) error {
	references := float64(strings.Count(template, "$"))
	if Text(float64(len(text)+1)*(1+float64(len(template))+references)) == nil {
		return nil
	}
	size := float64(len(text))
	re.ReplaceAllStringFunc(text, func(match string) string {
		size += float64(len(template)) + (references-1)*float64(len(match))
		return ""
	})
	return Text(size)
}

// Matches refuses to list a pattern's matches, with their groups, if there would be over most of them.
func Matches(re *regexp.Regexp, text string, most int) error {
	each := 1 + re.NumSubexp()
	if (len(text)+1)*each <= most {
		return nil
	}
	count := 0
	re.ReplaceAllStringFunc(text, func(string) string {
		count += each
		return ""
	})
	if count > most {
		return fmt.Errorf("the pattern has more than the limit of %d matches and groups", most)
	}
	return nil
}
