// Package textdiff prints the difference between two texts.
package textdiff

import (
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
)

// Side is the old or the new text, with the name to show for it.
type Side struct{ Name, Text string }

// Printer prints unified diffs. No name or text can send a control character through it.
type Printer struct {
	Colour bool
	// Edit, if it is set, changes each line of the texts after they have been compared.
	Edit func(line string) string
}

const headerLines = 2

var colours = map[byte]string{'-': "31", '+': "32", '@': "36"}

// Write prints nothing if the texts are the same.
func (p Printer) Write(w io.Writer, before, after Side) error {
	var out strings.Builder
	number := 0
	for line := range strings.Lines(udiff.Unified(quoted(before.Name), quoted(after.Name), before.Text, after.Text)) {
		colour := colours[line[0]]
		if number++; number <= headerLines {
			colour = "1"
		} else if p.Edit != nil && line[0] != '@' {
			line = line[:1] + p.Edit(line[1:])
		}
		text := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if p.Colour && colour != "" {
			out.WriteString("\x1b[" + colour + "m" + printable(text) + "\x1b[0m\n")
		} else {
			out.WriteString(printable(text) + line[len(text):])
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// quoted spells an odd name as git does.
func quoted(name string) string {
	if strings.ContainsFunc(name, isControl) {
		return strconv.Quote(name)
	}
	return name
}

func printable(line string) string {
	if !strings.ContainsFunc(line, isControl) {
		return line
	}
	var out strings.Builder
	for _, r := range line {
		if isControl(r) && r != '\t' {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
