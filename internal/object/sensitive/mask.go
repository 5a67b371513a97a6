package sensitive

import (
	"io"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/textdiff"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// The masks are those of "kubectl diff".
const (
	masked       = "***"
	maskedBefore = "*** (before)"
	maskedAfter  = "*** (after)"
)

// withheld stands for a text in which the secrets cannot be told from the rest.
const withheld = "# hidden, since it may hold a Secret\n"

// Mask replaces each secret value in YAML or JSON, which may be manifests or a message
// of RunFunction. The rest of the text stays. ok is false if the text cannot be read
// and may hold one; then nothing of it is returned.
func Mask(text string) (shown string, ok bool) {
	s := parse(text)
	return s.masked(nil), !s.unreadable
}

// Diff prints differences without the values of Secrets, but shows which of them change.
type Diff struct {
	// Known are hidden wherever a copy of one stands. The secrets of each text are added.
	Known       *Values
	ShowSecrets bool
	Colour      bool
}

// Write prints a unified diff of two streams of YAML or JSON.
func (d Diff) Write(w io.Writer, before, after textdiff.Side) error {
	printer := textdiff.Printer{Colour: d.Colour}
	if d.ShowSecrets || before.Text == after.Text {
		return printer.Write(w, before, after)
	}
	old, current := parse(before.Text), parse(after.Text)
	d.Known.addHolders(old.holders)
	d.Known.addHolders(current.holders)
	masks := changedValues(old.holders, current.holders)
	before.Text, after.Text = old.masked(masks), current.masked(masks)
	printer.Edit = d.Known.indexed().Copies
	return printer.Write(w, before, after)
}

// changedValues returns the masks of the values that differ between the two sides.
func changedValues(before, after []holder) map[*yamltree.Node]string {
	masks := map[*yamltree.Node]string{}
	// A step may rename a Secret or move it, so what is left over is paired less strictly.
	for _, identify := range []func(holder) string{
		func(h holder) string { return h.namespace + "/" + h.name },
		func(h holder) string { return h.name },
		func(holder) string { return "" },
	} {
		waiting := map[string][]int{}
		for i, h := range before {
			waiting[identify(h)] = append(waiting[identify(h)], i)
		}
		paired := map[int]bool{}
		var oldLeft, newLeft []holder
		for _, h := range after {
			if queue := waiting[identify(h)]; len(queue) > 0 {
				markChanges(before[queue[0]], h, masks)
				waiting[identify(h)], paired[queue[0]] = queue[1:], true
			} else {
				newLeft = append(newLeft, h)
			}
		}
		for i, h := range before {
			if !paired[i] {
				oldLeft = append(oldLeft, h)
			}
		}
		before, after = oldLeft, newLeft
	}
	return masks
}

func markChanges(before, after holder, masks map[*yamltree.Node]string) {
	old := map[string][]*yamltree.Node{}
	for _, f := range before.fields {
		old[f.section+f.key] = append(old[f.section+f.key], f.node)
	}
	for _, f := range after.fields {
		queue := old[f.section+f.key]
		if len(queue) == 0 {
			continue
		}
		old[f.section+f.key] = queue[1:]
		if queue[0].Text() != f.node.Text() {
			masks[queue[0]], masks[f.node] = maskedBefore, maskedAfter
		}
	}
}

// stream is a text and its secrets. It has no documents if it plainly has no secret.
type stream struct {
	text       string
	unreadable bool
	documents  []*yamltree.Document
	holders    []holder
	// holding has the documents that have a holder.
	holding map[*yamltree.Document]bool
}

func parse(text string) stream {
	s := stream{text: text}
	if !mayHoldSecrets(text) {
		return s
	}
	documents, err := yamltree.Parse(text)
	s.documents, s.unreadable, s.holding = documents, err != nil, map[*yamltree.Document]bool{}
	for _, document := range documents {
		found := find(document.Root)
		s.holders, s.holding[document] = append(s.holders, found...), len(found) > 0
	}
	return s
}

// masked edits the stream's trees. A value that has no mask of its own gets the plain one.
func (s stream) masked(masks map[*yamltree.Node]string) string {
	if s.unreadable {
		return withheld
	}
	if len(s.holders) == 0 {
		return s.text
	}
	for _, h := range s.holders {
		for _, f := range h.fields {
			// People note what their base64 says.
			if plain := strings.TrimSpace(plainValue(f.section, f.node.Text())); plain != "" && strings.HasSuffix(f.node.Comment(), " "+plain) {
				f.node.SetComment(masked)
			}
			if mask, changed := masks[f.node]; changed {
				f.node.SetText(mask)
			} else {
				f.node.SetText(masked)
			}
		}
	}
	var out strings.Builder
	for _, document := range s.documents {
		if s.holding[document] {
			out.WriteString(renderMasked(document))
		} else {
			out.WriteString(document.Text())
		}
	}
	return out.String()
}

// renderMasked checks its work, since rendering leaves alone an entry that a later one overrides.
func renderMasked(document *yamltree.Document) string {
	if text, err := document.Render(document.Root); err == nil && isMasked(text) {
		return text
	}
	text := string(yamltree.Encode(document.Root))
	if !isMasked(text) {
		text = withheld
	}
	if yamltree.HasStartMarker(document.Text()) {
		return "---\n" + text
	}
	return text
}

func isMasked(text string) bool {
	s := parse(text)
	for _, h := range s.holders {
		if slices.ContainsFunc(h.fields, func(f field) bool { return !strings.HasPrefix(f.node.Text(), masked) }) {
			return false
		}
	}
	return !s.unreadable
}
