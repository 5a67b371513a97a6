package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// keywords are what any message may say, and what anyone could guess.
var keywords = []string{"true", "false", "null", "none"}

// spellings returns a value in base64, as text, escaped, and as the numbers of its bytes.
func spellings(value string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	text := strings.TrimSpace(value)
	if len(text) < minWord || slices.ContainsFunc(keywords, func(word string) bool { return strings.EqualFold(word, text) }) {
		return forms
	}
	inJSON, _ := json.Marshal(text) // a string always encodes
	unwrap := func(s string) string { return s[1 : len(s)-1] }
	forms = append(forms, text, unwrap(strconv.Quote(text)), unwrap(string(inJSON)), strings.ReplaceAll(text, "'", "''"),
		url.QueryEscape(text), unwrap(fmt.Sprintf("%d", []byte(value))))
	// Within a longer text, as in base64("user:password"), it can start at any of three offsets.
	for offset := range 3 {
		if rest := text[offset:]; len(rest) >= minAnywhere {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
		}
	}
	return forms
}

// parts returns what stays whole when a log indents a value, or escapes it in a way of
// its own. The keys of JSON or YAML in it are left out, being words such as "password".
func parts(value string) (found []string) {
	add := func(part string) {
		if part = strings.TrimSpace(part); len(part) >= minPart && !strings.HasSuffix(part, ":") {
			found = append(found, part)
		}
	}
	for line := range strings.Lines(value) {
		add(line)
		for {
			end := strings.IndexAny(line, "\r\"'\\")
			if end < 0 {
				add(line)
				break
			}
			if !strings.HasPrefix(line[end:], `":`) {
				add(line[:end])
			}
			line = line[end+1:]
		}
	}
	return found
}
