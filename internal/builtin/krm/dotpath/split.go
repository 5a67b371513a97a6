package dotpath

import (
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// SplitEscaped splits a path at each separator that has no backslash before it.
func SplitEscaped(path, separator string) []string {
	const placeholder = "\x00"
	parts := strings.Split(strings.ReplaceAll(path, `\`+separator, placeholder), separator)
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, placeholder, separator)
	}
	return parts
}

// Split splits a dotted path. Brackets protect the dots of a key, as in
// annotations.[example.com/owner], or of a test, as in [name=a.b].
func Split(path string) []string {
	var parts []string
	open := false
	for _, piece := range SplitEscaped(path, ".") {
		if !open {
			if piece = strings.TrimSpace(piece); piece != "" {
				parts = append(parts, piece)
				open = piece[0] == '[' && !strings.HasSuffix(piece, "]")
			}
			continue
		}
		part := parts[len(parts)-1] + "." + piece
		if open = !strings.HasSuffix(piece, "]"); !open && !strings.Contains(part, "=") {
			part = strings.Trim(part, "[]")
		}
		parts[len(parts)-1] = part
	}
	return parts
}

// Format writes a path as in spec.containers[0].image.
func Format(path []yamltree.PathStep) string {
	var text strings.Builder
	for i, step := range path {
		switch {
		case step.Index >= 0:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}
