package funcyaml

import (
	"fmt"
	"regexp"
	"strings"
)

// Source is where a value comes from.
type Source string

// The sources of a value.
const (
	Literal       Source = ""
	FromEnv       Source = "env"
	FromSecret    Source = "secret"
	FromConfigMap Source = "configMap"
)

// Value is the parsed value of a variable or label.
type Value struct {
	Source Source
	// Text is a literal's text, or the name of the variable, Secret or ConfigMap.
	Text string
	// Key is empty where the whole Secret or ConfigMap is meant.
	Key string
}

var reference = regexp.MustCompile(`^\{\{\s*(?:(env):(\w+)|(secret|configMap):([\w.-]+)(?::([\w.-]+))?)\s*\}\}$`)

// ParseValue reads text, or one of {{ env:NAME }}, {{ secret:NAME[:KEY] }} and
// {{ configMap:NAME[:KEY] }}.
func ParseValue(text string) (Value, error) {
	if !strings.HasPrefix(text, "{{") {
		return Value{Text: text}, nil
	}
	match := reference.FindStringSubmatch(text)
	if match == nil {
		return Value{}, fmt.Errorf("%q is none of {{ env:NAME }}, {{ secret:NAME[:KEY] }} and {{ configMap:NAME[:KEY] }}", text)
	}
	return Value{Source: Source(match[1] + match[3]), Text: match[2] + match[4], Key: match[5]}, nil
}
