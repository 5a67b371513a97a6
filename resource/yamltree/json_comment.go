package yamltree

import (
	"regexp"
	"strings"
	"sync"
)

// maxPreamble is how far into a document its first key is looked for.
const maxPreamble = 16 << 10

// jsonStart matches the start of a JSON object up to its first key, with any comments before that.
var jsonStart = sync.OnceValue(func() *regexp.Regexp {
	const gap = `(\s|//[^\n]*\n|/\*(?s:.*?)\*/)*`
	return regexp.MustCompile(`^\x{FEFF}?(---)?` + gap + `\{` + gap + `"`)
})

// jsonCommentLine returns the line of the first // or /* comment in text that is
// a JSON object but for those, or 0. YAML would take it for part of a key or value.
func jsonCommentLine(text string) int {
	start := strings.TrimLeft(text, byteOrderMark+"- \t\r\n")
	mayBeJSON := strings.HasPrefix(start, "{") || startsComment(start)
	if !mayBeJSON || !strings.Contains(text, "/") || !jsonStart().MatchString(text[:min(len(text), maxPreamble)]) {
		return 0
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '#', '\'':
			return 0 // it is YAML
		case '/':
			if startsComment(text[i:]) && !isInURL(text, i) {
				return 1 + strings.Count(text[:i], "\n")
			}
		}
	}
	return 0
}

func startsComment(text string) bool {
	return strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*")
}

// isInURL reports whether a slash belongs to an unquoted scalar such as https://example.org/*.
func isInURL(text string, slash int) bool {
	word := text[strings.LastIndexAny(text[:slash], " \t\r\n,{}[]\"")+1 : slash]
	word = strings.TrimPrefix(word, ":")
	return word != "" && plainType(word) == StringType
}
