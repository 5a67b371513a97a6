// Package redact removes secrets from messages.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	placeholder = "[redacted]"
	// minPart keeps a lone brace of a long secret from being one itself.
	minPart = 8
)

// Secrets are values that no message may show.
type Secrets [][]byte

// Text hides each secret in a message, in any of the usual spellings.
func (s Secrets) Text(message string) string { return s.Replacer().Replace(message) }

// Replacer does what [Secrets.Text] does, for many messages.
func (s Secrets) Replacer() *strings.Replacer {
	var forms []string
	for _, secret := range s {
		forms = append(forms, spellings(secret)...)
	}
	// The longest goes first, so that no form leaves the rest of another behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	// A message may have been redacted already, and must not be garbled.
	pairs := []string{placeholder, placeholder}
	for _, form := range forms {
		pairs = append(pairs, form, placeholder)
	}
	return strings.NewReplacer(pairs...)
}

// Error drops the chain of an error that shows a secret, since its causes would too.
func (s Secrets) Error(err error) error {
	if err == nil {
		return nil
	}
	if clean := s.Text(err.Error()); clean != err.Error() {
		return errors.New(clean)
	}
	return err
}

// spellings returns a secret as text, escaped, as bytes and in base64, and also
// the parts that stay whole when a log indents or escapes it in some other way.
func spellings(secret []byte) []string {
	text := strings.TrimSpace(string(secret))
	if text == "" {
		return nil
	}
	inJSON, _ := json.Marshal(text) // a string always encodes
	unwrap := func(s string) string { return s[1 : len(s)-1] }
	forms := []string{
		text, unwrap(strconv.Quote(text)), unwrap(string(inJSON)), unwrap(fmt.Sprintf("%d", secret)),
		base64.StdEncoding.EncodeToString(secret),
	}
	unescaped := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\r\n\"'\\", c) })
	for _, part := range append(strings.Split(text, "\n"), unescaped...) {
		if part = strings.TrimSpace(part); len(part) >= minPart {
			forms = append(forms, part)
		}
	}
	return forms
}
