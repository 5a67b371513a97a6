package krm

import (
	"fmt"
	"sync/atomic"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// MaxWritten is how many bytes one step of a builtin may put into resources.
const MaxWritten = 256 << 20

// nodeSize is what a key or value counts for, beside its text.
const nodeSize = 48

// Writes counts what a step puts into resources. Its zero value is ready for
// use, by several goroutines at once.
type Writes struct{ bytes atomic.Int64 }

// Text counts strings, each of which is written to a number of fields.
func (w *Writes) Text(fields int, texts ...string) error {
	size := 0
	for _, text := range texts {
		if len(text) > limit.MaxText {
			return limit.ErrTooLong
		}
		size += nodeSize + len(text)
	}
	return w.add(int64(fields) * int64(size))
}

// Node counts a copy of a tree.
func (w *Writes) Node(n *yamltree.Node) error { return w.add(treeSize(n)) }

func (w *Writes) add(size int64) error {
	if w.bytes.Add(size) > MaxWritten {
		return fmt.Errorf("the step writes more than the limit of %d MiB", MaxWritten>>20)
	}
	return nil
}

func treeSize(n *yamltree.Node) int64 {
	size := int64(nodeSize + len(n.Text()))
	for _, item := range n.Items() {
		size += treeSize(item)
	}
	for key, value := range n.Entries() {
		size += int64(nodeSize+len(key)) + treeSize(value)
	}
	return size
}
