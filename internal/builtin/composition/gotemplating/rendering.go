package gotemplating

import (
	"context"
	"fmt"
	"sort"
	"strings"
)

// maxPieces bounds the memory for knowing where output came from.
const maxPieces = 1 << 20

// piece is a stretch of output, and the offset in the template of what wrote it.
type piece struct {
	at, from int32
	// literal is the template's own text, and not what an action printed.
	literal bool
}

// rendering is a template's output, which knows the line of the template behind each of its own.
type rendering struct {
	script *script
	text   string
	pieces []piece
	// starts is made when a position is first needed.
	starts []int
}

// position says where the user wrote what made a line of the output, or the next that has content.
func (r *rendering) position(ctx context.Context, line int) string {
	if r.starts == nil {
		r.starts = lineStarts(r.text)
	}
	rest := strings.TrimLeft(r.text[r.starts[min(max(line, 1), len(r.starts))-1]:], " \t\r\n")
	if after, isSeparator := strings.CutPrefix(rest, "---\n"); isSeparator {
		rest = strings.TrimLeft(after, " \t\r\n")
	}
	at := len(r.text) - len(rest)
	if rest == "" {
		at = len(strings.TrimRight(r.text, " \t\r\n-")) - 1
	}
	i := sort.Search(len(r.pieces), func(i int) bool { return int(r.pieces[i].at) > at }) - 1
	if i < 0 || i == maxPieces-1 {
		return fmt.Sprintf("line %d of the output", line)
	}
	from := int(r.pieces[i].from)
	if r.pieces[i].literal {
		from += at - int(r.pieces[i].at)
	}
	return r.script.position(ctx, sort.SearchInts(r.script.starts(), from+1))
}

func lineStarts(text string) []int {
	starts, at := []int{0}, 0
	for line := range strings.Lines(text) {
		at += len(line)
		starts = append(starts, at)
	}
	return starts
}
