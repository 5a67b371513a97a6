package yamltree

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// sameValue reports whether two scalars are one value to Kubernetes, to which 1.0 is 1.
func sameValue(a, b *Node) bool {
	first, second := a.Value(), b.Value()
	if first == second {
		return true
	}
	x, y := exactNumber(first), exactNumber(second)
	if x == nil || y == nil {
		return a.Type() == FloatType && b.Type() == FloatType && x == y // neither is a number
	}
	return x.Cmp(y) == 0
}

func exactNumber(value any) *big.Float {
	switch v := value.(type) {
	case int64:
		return new(big.Float).SetInt64(v)
	case uint64:
		return new(big.Float).SetUint64(v)
	case float64:
		if !math.IsNaN(v) {
			return big.NewFloat(v)
		}
	}
	return nil
}

// survivedAs reports whether after is another value that decoding and encoding can make of before.
func survivedAs(before, after *Node) bool {
	if oldNumber, ok := asFloat(before.Value()); ok {
		newNumber, ok := asFloat(after.Value())
		return ok && oldNumber == newNumber && (after.Type() == FloatType || before.Type() == FloatType || isRounded(after.text(), newNumber))
	}
	switch {
	case before.hasBooleanWord():
		return after.text() == before.text() // a string to YAML 1.2, which a careful writer quotes
	case before.Type() != StringType:
		return false
	case before.decoration().tag == "!!binary":
		return after.decoration().tag == "!!binary" && withoutSpace(before.text()) == withoutSpace(after.text())
	case !before.isBare():
		// A YAML 1.1 writer sees no need to quote "1234e56" or "089".
		return after.isBare() && after.text() == before.text() && after.text() != "" && startsLikeNumber(after.text()) && !yaml11Number().MatchString(after.text())
	}
	return ambiguous(before.text()) && readByYAML11As(before.text(), after)
}

// yaml11Number matches the integers and floats of YAML 1.1, apart from those in base 60.
var yaml11Number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?(0[0-7_]*|[1-9][0-9_]*|0b[01_]+|0x[0-9a-fA-F_]+|[0-9_]*\.[0-9_]*([eE][-+][0-9]+)?|\.(?i:inf|nan))$`)
})

// readByYAML11As reports whether a YAML 1.1 reader takes an unquoted string for this value.
func readByYAML11As(text string, value *Node) bool {
	if number, ok := parseSexagesimal(text); ok {
		read, isNumber := asFloat(value.Value())
		return isNumber && math.Abs(read-number) < 1e-9
	}
	oldTime, ok := parseTime(text)
	newTime, ok2 := parseTime(value.text())
	return ok && ok2 && oldTime.Equal(newTime)
}

// parseSexagesimal reads a number in base 60, which is what YAML 1.1 makes of 22:22.
func parseSexagesimal(text string) (value float64, ok bool) {
	if !looksSexagesimal(text) {
		return 0, false
	}
	digits, negative := strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "-")
	for part := range strings.SplitSeq(digits, ":") {
		digit, err := strconv.ParseFloat(part, 64)
		if err != nil {
			return 0, false
		}
		value = value*60 + digit
	}
	if negative {
		value = -value
	}
	return value, true
}

// restoreKeys matches each remaining key to the one that it is a respelling of,
// as true is of on, and gives it that spelling back.
func (m matching) restoreKeys(before, after []*Node) {
	if !slices.Contains(m, -1) {
		return
	}
	kept := make([]bool, len(before)/2)
	for _, i := range m {
		if i >= 0 {
			kept[i] = true
		}
	}
	gone := map[string]int{}
	for i := range kept {
		if key := before[2*i]; !kept[i] && key.kind == Scalar && key.isBare() && ambiguous(key.text()) {
			gone[decodedKey(key)] = i
		}
	}
	for j := range m {
		key := after[2*j]
		if i, ok := gone[key.text()]; ok && m[j] < 0 {
			delete(gone, key.text())
			m[j] = i
			key.SetPlain(before[2*i].text())
		}
	}
}

// decodedKey returns how an unquoted key is written once it has been decoded.
func decodedKey(key *Node) string {
	if key.IsNull() {
		return "null"
	}
	return fmt.Sprint(key.Value())
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func asFloat(value any) (float64, bool) {
	switch v := value.(type) {
	case int64:
		return float64(v), true
	case uint64:
		return float64(v), true
	case float64:
		return v, true
	default:
		return 0, false
	}
}

// isRounded reports whether an integer's digits are those that a float64 prints.
func isRounded(text string, value float64) bool {
	return text == strconv.FormatFloat(value, 'f', -1, 64) || text == strconv.FormatFloat(value, 'f', 0, 64)
}

func parseTime(text string) (time.Time, bool) {
	for _, format := range []string{"2006-1-2", "2006-1-2T15:4:5.999999999Z07:00", "2006-1-2 15:4:5.999999999", "2006-1-2 15:4:5.999999999Z07:00"} {
		if parsed, err := time.Parse(format, strings.ToUpper(text)); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}
