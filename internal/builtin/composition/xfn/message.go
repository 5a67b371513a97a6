package xfn

import "strings"

const maxMessageBytes = 8 << 10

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
