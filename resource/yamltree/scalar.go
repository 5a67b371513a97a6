package yamltree

import (
	"math"
	"strconv"
	"strings"
)

// Type is the data type of a scalar.
type Type uint8

// The types of scalar. A date is a string, as it is to Kubernetes.
const (
	NotScalar Type = iota
	NullType
	BoolType
	IntType
	FloatType
	StringType
)

// Type returns a scalar's type, as Kubernetes reads it.
func (n *Node) Type() Type {
	if n.Kind() != Scalar {
		return NotScalar
	}
	if n.decoration().tag != "" {
		return taggedType(n.decoration().tag, n.text())
	}
	if n.style != plain {
		return StringType
	}
	return plainType(n.text())
}

// IsNull reports whether the node is null or missing.
func (n *Node) IsNull() bool {
	if n == nil {
		return true
	}
	return n.kind == Scalar && isNullWord(n.text()) && n.Type() == NullType
}

func isNullWord(text string) bool {
	return text == "" || text == "~" || text == "null" || text == "Null" || text == "NULL"
}

func taggedType(tag, text string) Type {
	found := plainType(text)
	switch {
	case tag == "!!float" && found == IntType:
		return FloatType
	case tag == "!!null", tag == "!!bool", tag == "!!int", tag == "!!float":
		return found
	default:
		return StringType
	}
}

func plainType(text string) Type {
	if isNullWord(text) {
		return NullType
	}
	switch text {
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return BoolType
	}
	if isBooleanWord(text) {
		return BoolType
	}
	if !startsLikeNumber(text) {
		return StringType
	}
	if _, ok := parseInt(text); ok {
		return IntType
	}
	if _, ok := parseFloat(text); ok {
		return FloatType
	}
	return StringType
}

// isBooleanWord reports whether unquoted text is a boolean to Kubernetes, which
// reads YAML 1.1, but a string to readers of YAML 1.2, such as kpt's functions.
func isBooleanWord(text string) bool {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return true
	default:
		return false
	}
}

func parseBool(text string) bool {
	return strings.ContainsRune("tTyY", rune(text[0])) || strings.EqualFold(text, "on")
}

// QuoteBooleanWords makes each bare yes, no, on or off in the tree a string.
func (n *Node) QuoteBooleanWords() {
	n.Walk(func(_ []PathStep, n *Node) bool {
		if n.hasBooleanWord() {
			n.SetText(n.text())
		}
		return true
	})
}

func (n *Node) hasBooleanWord() bool {
	return n.kind == Scalar && n.isBare() && isBooleanWord(n.text())
}

func startsLikeNumber(text string) bool {
	c := text[0]
	return isDigit(c) || c == '-' || c == '+' || c == '.'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// parseInt returns an int64, or a uint64 for what is too large for one.
func parseInt(text string) (any, bool) {
	text = strings.ReplaceAll(text, "_", "")
	if value, err := strconv.ParseInt(text, 0, 64); err == nil {
		return value, true
	}
	value, err := strconv.ParseUint(text, 0, 64)
	return value, err == nil
}

func parseFloat(text string) (float64, bool) {
	switch text {
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1), true
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1), true
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), true
	}
	if strings.Trim(text, "0123456789_+-.eE") != "" {
		return 0, false
	}
	if text[0] != '.' {
		text = strings.ReplaceAll(text, "_", "")
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}

// ambiguous reports whether some YAML reader takes this unquoted text for
// something other than a string.
func ambiguous(text string) bool {
	if text == "<<" || text == "=" || plainType(text) != StringType {
		return true
	}
	return startsLikeNumber(text) && (looksLikeDate(text) || looksSexagesimal(text))
}

func looksLikeDate(text string) bool {
	date := text
	if i := strings.IndexAny(text, "Tt "); i >= 0 {
		date = text[:i]
	}
	return len(date) >= len("2006-1-2") && len(date) <= len("2006-01-02") && date[4] == '-' &&
		strings.Count(date, "-") == 2 && strings.Trim(date, "0123456789-") == ""
}

func looksSexagesimal(text string) bool {
	return strings.Contains(text, ":") && strings.Count(text, ".") <= 1 && strings.Trim(text, "0123456789_:.+-") == ""
}
