package xdiff

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/object"
)

// Summary is the plan's last line.
func (p *Plan) Summary() string {
	c := p.Counts
	text := "No changes"
	if p.Changes() {
		text = fmt.Sprintf("%d to create, %d to change, %d to delete, %d to orphan, %d held", c.Create, c.Change, c.Delete, c.Orphan, c.Hold)
	} else if c.Failed > 0 {
		text = "No changes known"
	}
	text += ", in " + english.Count(c.XRs, "XR")
	if c.Failed > 0 {
		text += fmt.Sprintf("; %d failed", c.Failed)
	}
	return text + "."
}

// title says what becomes of an object. quote makes a user's text safe.
func (c Change) title(quote func(string) string) string {
	text := string(c.Action) + " " + quote(object.Identity{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}.String())
	if c.Resource != "" {
		text += " (" + quote(strconv.Quote(c.Resource)) + " of " + quote(c.Composite) + ")"
	}
	switch c.Action {
	case Orphan:
		text += ": it keeps running, and no XR tracks it"
	case Hold:
		text += ": it is no longer desired, and its deletion waits for " + quote(c.Awaits)
	}
	return text
}

// Text returns the changes and the summary. Warnings and errors are the caller's to print.
func (p *Plan) Text() string {
	var out strings.Builder
	for _, s := range p.Subjects {
		for _, c := range s.Changes {
			out.WriteString(c.title(oneLine) + "\n" + c.Diff + "\n")
		}
	}
	return out.String() + p.Summary() + "\n"
}

// Markdown returns the whole plan. Each text of a user's is in a code span or block that it cannot end.
func (p *Plan) Markdown() string {
	var out strings.Builder
	messages := func(label string, texts []string) {
		for _, text := range texts {
			fmt.Fprintf(&out, "**%s**\n\n%s\n", label, codeBlock("text", text))
		}
	}
	messages("Warning", p.Warnings)
	for _, s := range p.Subjects {
		fmt.Fprintf(&out, "### %s\n\n", codeSpan(s.Name))
		messages("Error", s.Errors)
		messages("Warning", s.Warnings)
		for _, c := range s.Changes {
			if out.WriteString(c.title(codeSpan) + "\n\n"); c.Diff != "" {
				out.WriteString(codeBlock("diff", c.Diff) + "\n")
			}
		}
	}
	return out.String() + "**" + p.Summary() + "**\n"
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// fence returns a run of backticks that is longer than any in text.
func fence(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func codeSpan(text string) string {
	ticks := fence(text, 1)
	if text = oneLine(text); len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func codeBlock(language, text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = oneLine(line)
	}
	ticks := fence(text, 3)
	return ticks + language + "\n" + strings.Join(lines, "\n") + "\n" + ticks + "\n"
}
