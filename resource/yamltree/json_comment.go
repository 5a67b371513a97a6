package yamltree

import "strings"

// jsonCommentLine returns the line of the first // or /* comment in text that is
// a JSON object but for those, or 0. YAML would take it for part of a key or value.
func jsonCommentLine(text string) int {
	const space = " \t\r\n"
	body := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(text, byteOrderMark), "---"), space)
	inside, isObject := strings.CutPrefix(body, "{")
	inside = strings.TrimLeft(inside, space)
	if !startsComment(body) && (!isObject || !strings.HasPrefix(inside, `"`) && !startsComment(inside)) {
		return 0
	}
	if !isObject && !strings.Contains(body, "\n{") && !strings.Contains(body, "*/ {") {
		return 0 // a YAML key that starts with a slash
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
