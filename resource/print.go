package resource

import (
	"io"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const (
	// pageSize is about how many bytes of a stream one core puts together at a time.
	pageSize     = 32 << 10
	pagesPerCore = 4
)

// WriteDocuments writes resources as one YAML stream, each in the form it had in its file.
// It writes nothing until all is known to be writable.
func WriteDocuments(w io.Writer, resources []*Resource) error {
	drafts := make([]yamltree.Draft, len(resources))
	err := parallel.EachIfMany(len(resources), func(i int) (err error) {
		r := resources[i]
		if drafts[i], err = r.partFor(r.Path).Draft(true); err != nil {
			return AtFile(r.Position(), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	texts := make([][]byte, pagesPerCore*runtime.GOMAXPROCS(0))
	for pages := range slices.Chunk(paginate(drafts), len(texts)) {
		_ = parallel.Each(len(pages), func(i int) error {
			texts[i] = pages[i].append(texts[i][:0])
			return nil
		})
		for _, text := range texts[:len(pages)] {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

// page is some neighbours in a stream.
type page struct {
	drafts  []yamltree.Draft
	size    int
	isFirst bool
}

func paginate(drafts []yamltree.Draft) (pages []page) {
	from, size := 0, 0
	for i, draft := range drafts {
		if size += draft.Size(); size >= pageSize || i == len(drafts)-1 {
			pages = append(pages, page{drafts[from : i+1], size, from == 0})
			from, size = i+1, 0
		}
	}
	return pages
}

func (p page) append(out []byte) []byte {
	const marker = "---\n"
	out = slices.Grow(out, p.size+min(p.size, pageSize))
	for i, draft := range p.drafts {
		// The text is put where it will stand, after room for a marker, and then tidied in place.
		start := len(out)
		out = draft.Append(append(out, marker...))
		text := unsafe.String(unsafe.SliceData(out), len(out))[start+len(marker):]
		text = strings.ReplaceAll(yamltree.WithoutEndMarker(yamltree.WithoutStartMarker(text)), "\r\n", "\n")
		if (i > 0 || !p.isFirst) && !yamltree.HasStartMarker(text) {
			start += len(marker)
		}
		out = append(out[:start], text...)
	}
	return out
}
