package resource

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// piece is one document of a file that is being put together.
type piece struct {
	yamltree.Part
	// doc is its position in the file as that was read, or -1 if it comes from elsewhere.
	doc int
}

func isJSON(name string) bool { return strings.EqualFold(path.Ext(name), ".json") }

// partFor returns r as a document of its own in the named file, with the text that it can be spliced into.
func (r *Resource) partFor(name string) yamltree.Part {
	if r.origin == nil || r.origin.inList || isJSON(r.origin.file.name) != isJSON(name) {
		root := r.Root.Lifted()
		if r.origin != nil && isJSON(r.origin.file.name) && !isJSON(name) {
			root.ResetStyle()
		}
		return yamltree.Part{Root: root}
	}
	return yamltree.Part{Source: r.origin.file.docs[r.origin.doc], Root: r.Root}
}

// assemble returns the text of the file with these resources in place of its
// own. Its other documents stay where they are. isGone tells the files that are deleted.
func (f *file) assemble(resources []*Resource, isGone func(*file) bool) (string, error) {
	slices.SortStableFunc(resources, func(a, b *Resource) int { return cmp.Compare(uint(a.Index), uint(b.Index)) })
	pieces := f.arrange(resources, isGone)
	if isJSON(f.name) && len(pieces) > max(len(f.docs), 1) {
		return "", errors.New("a JSON file cannot hold several resources")
	}
	texts := make([]string, len(pieces))
	render := func(i int) (err error) {
		if p := pieces[i]; p.Source == nil && isJSON(f.name) {
			texts[i] = string(yamltree.EncodeJSON(p.Root))
		} else {
			texts[i], err = p.Text(i+1 < len(pieces))
		}
		return err
	}
	if err := parallel.EachIfMany(len(pieces), render); err != nil {
		return "", err
	}
	return f.withPreamble(pieces, f.join(pieces, texts)), nil
}

// withPreamble keeps the comments that open the file when its first document is gone.
func (f *file) withPreamble(pieces []piece, text string) string {
	if len(f.docs) == 0 || slices.ContainsFunc(pieces, func(p piece) bool { return p.doc == 0 }) {
		return text
	}
	preamble := f.docs[0].Preamble()
	if strings.Contains(text, yamltree.WithoutStartMarker(preamble)) {
		return text
	}
	return preamble + yamltree.WithoutStartMarker(text)
}

// headerFor returns the header of the file that a resource has moved from, if it would be lost with that.
func (f *file) headerFor(r *Resource, carried map[string]bool, isGone func(*file) bool) []piece {
	if r.origin == nil || isJSON(f.name) {
		return nil
	}
	header := r.origin.file.header()
	if header == nil || carried[header.Text()] || !isGone(r.origin.file) {
		return nil
	}
	carried[header.Text()] = true
	return []piece{{yamltree.Part{Source: header}, -1}}
}

func (f *file) arrange(resources []*Resource, isGone func(*file) bool) (pieces []piece) {
	carried := map[string]bool{}
	if header := f.header(); header != nil {
		carried[header.Text()] = true
	}
	next := 0
	keepOthersBefore := func(end int) {
		for ; next < end; next++ {
			if !f.holdsResources[next] {
				pieces = append(pieces, piece{yamltree.Part{Source: f.docs[next]}, next})
			}
		}
	}
	isOwn := func(r *Resource) bool { return r.origin != nil && r.origin.file == f }
	lastOwn, lastValue := -1, -1
	for i, r := range resources {
		if isOwn(r) {
			lastOwn = i
		}
	}
	for i, doc := range f.docs {
		if doc.Root != nil || i == 0 {
			lastValue = i
		}
	}
	lists := map[int]*yamltree.Node{}
	for i, r := range resources {
		switch {
		case !isOwn(r):
			if i > lastOwn {
				keepOthersBefore(lastValue + 1)
			}
			pieces = append(pieces, f.headerFor(r, carried, isGone)...)
			pieces = append(pieces, piece{r.partFor(f.name), -1})
		case lists[r.origin.doc] != nil:
			lists[r.origin.doc].Append(r.Root)
		default:
			keepOthersBefore(r.origin.doc)
			part := yamltree.Part{Source: f.docs[r.origin.doc], Root: r.Root}
			if r.origin.inList {
				lists[r.origin.doc] = yamltree.List(r.Root)
				part.Root = part.Source.Root.Shallow()
				part.Root.Set("items", lists[r.origin.doc])
			}
			pieces = append(pieces, piece{part, r.origin.doc})
		}
	}
	keepOthersBefore(len(f.docs))
	return pieces
}

// join puts markers between documents that were not neighbours before.
func (f *file) join(pieces []piece, texts []string) string {
	newline, model := "\n", f.text
	if model == "" && len(pieces) > 0 && pieces[0].Source != nil {
		model = pieces[0].Source.Text() // a new file follows the one that its first document came from
	}
	if first, _, _ := strings.Cut(model, "\n"); strings.HasSuffix(first, "\r") {
		newline = "\r\n"
	}
	for i, p := range pieces {
		if p.doc < 0 {
			texts[i] = strings.ReplaceAll(strings.ReplaceAll(texts[i], "\r\n", "\n"), "\n", newline)
		}
		switch {
		case i == 0 && p.doc == 0, i > 0 && p.doc > 0 && pieces[i-1].doc == p.doc-1:
		case i == 0 && !yamltree.HasStartMarker(f.text):
			texts[i] = yamltree.WithoutStartMarker(texts[i])
		case !yamltree.HasStartMarker(texts[i]):
			texts[i] = "---" + newline + texts[i]
		}
	}
	return strings.Join(texts, "")
}
