// Package textdiff prints the difference between two texts.
package textdiff

import (
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Write prints a unified diff, or nothing if the texts are the same.
func Write(w io.Writer, oldName, newName, before, after string, colour bool) error {
	diff := udiff.Unified(oldName, newName, before, after)
	if colour {
		diff = coloured(diff)
	}
	_, err := io.WriteString(w, diff)
	return err
}

func coloured(diff string) string {
	const headerLines = 2
	var out strings.Builder
	number := 0
	for line := range strings.Lines(diff) {
		code := map[byte]string{'-': "31", '+': "32", '@': "36"}[line[0]]
		if number++; number <= headerLines {
			code = "1"
		}
		if code != "" {
			line = "\x1b[" + code + "m" + strings.TrimRight(line, "\r\n") + "\x1b[0m\n"
		}
		out.WriteString(line)
	}
	return out.String()
}
