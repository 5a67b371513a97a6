package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Fields that any result may have.
const (
	errorField = "error"
	logField   = "log"
	cutField   = "cut"
)

const (
	// maxResult bounds a result's JSON, which has to fit in an agent's context.
	maxResult = 64 << 10
	maxText   = 48 << 10
	maxItems  = 256
	maxLog    = 8 << 10
	maxNotes  = 10
)

// result is the only way out for a tool's output and error. It redacts before it
// cuts, since half a secret would not be recognised.
func (c *call) result(out any, failure error) (map[string]any, error) {
	text, err := json.Marshal(out)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	if fields == nil {
		fields = map[string]any{}
	}
	if failure != nil {
		fields[errorField] = failure.Error()
	}
	if log := c.log.finish(); log != "" {
		fields[logField] = lastLines(c.secrets.hide(log), maxLog)
	}
	return fit(c.secrets.hideAll(fields).(map[string]any))
}

// fit shortens long texts and lists, by more each time, until the whole is small enough.
func fit(fields map[string]any) (map[string]any, error) {
	for c := (cutter{text: maxText, items: maxItems}); c.items > 0; c = (cutter{text: c.text / 2, items: c.items / 2}) {
		short := c.cut("", fields).(map[string]any)
		if slices.Sort(c.notes); len(c.notes) > maxNotes {
			c.notes = append(c.notes[:maxNotes], fmt.Sprintf("and %d more", len(c.notes)-maxNotes))
		}
		if len(c.notes) > 0 {
			short[cutField] = c.notes
		}
		if text, err := json.Marshal(short); err != nil || len(text) <= maxResult {
			return short, err
		}
	}
	return map[string]any{cutField: []string{"the whole result: it cannot be made short enough"}}, nil
}

// cutter has the most bytes of a text and items of a list, and notes what it has cut.
type cutter struct {
	text, items int
	notes       []string
}

func (c *cutter) cut(path string, value any) any {
	switch v := value.(type) {
	case string:
		if len(v) <= c.text {
			return v
		}
		kept := firstLines(v, c.text)
		c.notes = append(c.notes, fmt.Sprintf("%s: the last %d of %d bytes", path, len(v)-len(kept), len(v)))
		return kept + "[the rest is cut]"
	case []any:
		short := make([]any, min(len(v), c.items))
		if len(short) < len(v) {
			c.notes = append(c.notes, fmt.Sprintf("%s: the last %d of %d items", path, len(v)-len(short), len(v)))
		}
		for i := range short {
			short[i] = c.cut(fmt.Sprintf("%s[%d]", path, i), v[i])
		}
		return short
	case map[string]any:
		short := make(map[string]any, len(v))
		for key, item := range v {
			short[key] = c.cut(strings.TrimPrefix(path+"."+key, "."), item)
		}
		return short
	}
	return value
}

// firstLines returns the start of a text that is longer than size, in whole lines unless that loses much.
func firstLines(text string, size int) string {
	if end := strings.LastIndexByte(text[:size], '\n'); end >= size/2 {
		return text[:end+1]
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

const earlierLinesNote = "[earlier lines are cut]\n"

// lastLines returns the end of a text, in whole lines unless the last is too long.
func lastLines(text string, size int) string {
	if len(text) <= size {
		return text
	}
	text = text[len(text)-size:]
	if _, rest, _ := strings.Cut(text, "\n"); rest != "" {
		text = rest
	}
	return earlierLinesNote + strings.ToValidUTF8(text, "")
}
