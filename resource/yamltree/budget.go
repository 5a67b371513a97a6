package yamltree

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// Limits on what is parsed.
const (
	// maxDocumentSize keeps offsets within 32 bits.
	maxDocumentSize = 1 << 30
	// MaxDepth is how deeply collections may nest.
	MaxDepth = 1000

	// The rest hold for all the text that shares a [Budget].

	maxDocuments = 1_000_000
	// maxNodes counts the nodes that are allocated, so that it bounds memory.
	maxNodes = 10_000_000
	// maxExpansion is how many bytes of data aliases may add.
	maxExpansion = 64 << 20
	// nodeSize is what a node counts for in an expansion, beside its text.
	nodeSize = 32
)

// Budget holds several texts, such as the files of a package, to the limits of
// one. Its zero value is ready for use, by several goroutines at once.
type Budget struct {
	documents, nodes, expansion atomic.Int64

	mu     sync.Mutex
	arenas []arena // that no parser is using
}

func (b *Budget) borrowArena() (a arena) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.arenas) - 1; last >= 0 {
		a, b.arenas = b.arenas[last], b.arenas[:last]
	}
	return a
}

func (b *Budget) returnArena(a arena) {
	a.stack = a.stack[:0]
	if cap(a.stack) > maxBlock || cap(a.buffer) > 64<<10 {
		a.stack, a.buffer = nil, nil // what one huge value needed is not worth keeping
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.arenas = append(b.arenas, a)
}

func pastLimit(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...), PastLimit: true}
}

func (b *Budget) addDocuments(count int) error {
	if b.documents.Add(int64(count)) > maxDocuments {
		return pastLimit(0, "the input has more than the limit of %d documents", maxDocuments)
	}
	return nil
}

// chargeNodes also charges for the decor made since its last call, each of which is as large as four nodes.
func (p *parser) chargeNodes(count int) {
	if p.budget != nil && p.budget.nodes.Add(int64(count+4*p.decors)) > maxNodes {
		panic(pastLimit(p.line, "the input has more than the limit of %d keys and values", maxNodes))
	}
	p.decors = 0
}

func (p *parser) chargeExpansion(size int) {
	if p.budget != nil && p.budget.expansion.Add(int64(size)) > maxExpansion {
		panic(pastLimit(p.line, "aliases and nested keys expand the input past the limit of %d MiB", maxExpansion>>20))
	}
}
