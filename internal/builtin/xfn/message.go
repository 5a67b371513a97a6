package xfn

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
)

const maxMessageBytes = 8 << 10

// redact removes credentials from a message, in each form that a template sees
// them or that an error quotes them.
func redact(message string, credentials map[string]*fnv1.Credentials) string {
	var forms []string
	for _, credential := range credentials {
		for _, secret := range credential.GetCredentialData().GetData() {
			forms = append(forms, spellings(secret)...)
		}
	}
	// The longest goes first, so that no form leaves the rest of another behind.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		if form != "" {
			pairs = append(pairs, form, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

func spellings(secret []byte) []string {
	text := strings.TrimSpace(string(secret))
	inJSON, _ := json.Marshal(text) // A string always encodes.
	unwrap := func(s string) string { return s[1 : len(s)-1] }
	forms := []string{
		text,
		unwrap(strconv.Quote(text)),
		unwrap(string(inJSON)),
		unwrap(fmt.Sprintf("%d", secret)),
		base64.StdEncoding.EncodeToString(secret),
	}
	// Indenting a key or a kubeconfig splits it into lines. Short ones, such as
	// a lone brace, say nothing.
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= 8 {
			forms = append(forms, line)
		}
	}
	return forms
}

// shorten keeps both ends of a long message, since a cause comes last, and makes
// it the valid UTF-8 that protobuf demands.
func shorten(message string) string {
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes/2] + " ... " + message[len(message)-maxMessageBytes/2:]
	}
	return strings.ToValidUTF8(message, "\uFFFD")
}

// FormatFault finds a complaint by package fmt in text, such as %!d(float64=7),
// and returns it without the value, which may be a secret.
func FormatFault(text string) (string, bool) {
	for {
		start := strings.Index(text, "%!")
		if start < 0 {
			return "", false
		}
		text = text[start:]
		open := strings.IndexByte(text[:min(len(text), len("%!d("))], '(')
		end := strings.IndexAny(text[:min(len(text), 64)], "=)")
		if open >= 0 && end > open && text[open-1] != ' ' {
			if text[end] == '=' {
				return text[:end] + "=...)", true
			}
			return text[:end+1], true
		}
		text = text[len("%!"):]
	}
}
