// Package redact removes secrets from messages.
package redact

import (
	"slices"
	"strings"
)

// Placeholder stands where a secret was.
const Placeholder = "[redacted]"

// Lengths in bytes. The shorter a text, the likelier it is to occur by chance.
const (
	// minWord is the shortest text that is hidden at all, and then only as a whole word.
	minWord = 4
	// minAnywhere is the shortest that is also hidden within a word.
	minAnywhere = 6
	// minPart is the shortest line of a secret that counts by itself, and the shortest copy.
	minPart = 8
	// minCopiedPart keeps "kind: Config" in a kubeconfig from being a copy of it.
	minCopiedPart = 32
	// maxForm bounds the work at each byte of a message. A longer text is found piece by piece.
	maxForm = 64
)

// Secrets are values that no message may show. The zero value has none. Adding takes
// time by the size of the value, and hiding by the size of the message alone.
// Any number of goroutines may hide at once, while none adds.
type Secrets struct {
	// Base has further secrets, which others may share.
	Base *Secrets

	added map[string]bool
	// forms has each text to hide, and whether it is distinct enough to count as a copy.
	forms map[string]bool
	// lengths has those of the forms that start with the same minWord bytes, in order.
	lengths map[string][]int
}

// Add makes a value secret, in each of its usual spellings.
func (s *Secrets) Add(value string) {
	if s.added[value] || strings.TrimSpace(value) == "" {
		return
	}
	if s.added == nil {
		s.added, s.forms, s.lengths = map[string]bool{}, map[string]bool{}, map[string][]int{}
	}
	s.added[value] = true
	for _, form := range spellings(value) {
		s.index(form, len(form) >= minPart)
	}
	for _, part := range parts(value) {
		s.index(part, len(part) >= minCopiedPart)
	}
}

// Empty reports whether there is nothing to hide.
func (s *Secrets) Empty() bool { return s == nil || len(s.forms) == 0 && s.Base.Empty() }

func (s *Secrets) index(form string, distinct bool) {
	if len(form) < minWord {
		return
	}
	size := min(len(form), maxForm)
	for at := 0; at < len(form); at += size {
		piece := form[min(at, len(form)-size):][:size]
		s.forms[piece] = s.forms[piece] || distinct
		start := piece[:minWord]
		if i, found := slices.BinarySearch(s.lengths[start], size); !found {
			s.lengths[start] = slices.Insert(s.lengths[start], i, size)
		}
	}
}

// Text hides each secret in a message. Hiding twice changes nothing more.
func (s *Secrets) Text(message string) string { return s.hide(message, false) }

// Copies is [Secrets.Text] for a manifest, where a short value is more often a
// name or a port than a copy of a secret.
func (s *Secrets) Copies(text string) string { return s.hide(text, true) }

func (s *Secrets) hide(text string, onlyDistinct bool) string {
	if s.Empty() {
		return text
	}
	var out strings.Builder
	done := 0 // text[:done] has been written or hidden
	for at := 0; at+minWord <= len(text); at++ {
		if strings.HasPrefix(text[at:], Placeholder) {
			at += len(Placeholder) - 1
			continue
		}
		end := at + s.longestAt(text, at, onlyDistinct)
		if end == at {
			continue
		}
		// Secrets that touch or overlap get one placeholder.
		if at > done || done == 0 {
			out.WriteString(text[done:at])
			out.WriteString(Placeholder)
		}
		done = max(done, end)
	}
	if done == 0 {
		return text
	}
	// A piece of a long secret may have ended within a character.
	return strings.ToValidUTF8(out.String()+text[done:], "\ufffd")
}

func (s *Secrets) longestAt(text string, at int, onlyDistinct bool) (longest int) {
	for ; s != nil; s = s.Base {
		for _, size := range s.lengths[text[at:at+minWord]] {
			if at+size > len(text) {
				break
			}
			distinct, found := s.forms[text[at:at+size]]
			if found && (distinct || !onlyDistinct) && (size >= minAnywhere || isWord(text, at, at+size)) {
				longest = max(longest, size)
			}
		}
	}
	return longest
}

func isWord(text string, start, end int) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	afterEscape := start >= 2 && text[start-2] == '\\'
	return (!inWord(start-1) || afterEscape) && !inWord(end)
}

// Error returns an error whose text shows no secret. It wraps err, so that callers
// can still tell what kind it is; they must not print a cause.
func (s *Secrets) Error(err error) error {
	if err == nil {
		return nil
	}
	if clean := s.Text(err.Error()); clean != err.Error() {
		return &redactedError{text: clean, cause: err}
	}
	return err
}

type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }
