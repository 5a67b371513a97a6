package gotemplating

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"
)

// Limits on one execution of a template.
const (
	maxBytes   = 64 << 20
	maxItems   = 1_000_000
	maxSteps   = 10_000_000
	maxDepth   = 1024
	maxNesting = 512
)

// text/template has no hook to count work or to stop it, but it does hand each
// text node's own bytes to the writer. So instrument plants these in the tree,
// and the writer knows them by address.
var marks [3]byte

const (
	markStep = iota
	markEnter
	markLeave
)

func mark(kind int) parse.Node {
	return &parse.TextNode{NodeType: parse.NodeText, Text: marks[kind : kind+1]}
}

// instrument marks the start and end of a template, and each turn of its loops.
func instrument(tree *parse.Tree) error {
	if !markLoops(tree.Root, maxNesting) {
		return fmt.Errorf("the template %q nests blocks and parentheses past the limit of %d", tree.Name, maxNesting)
	}
	tree.Root.Nodes = slices.Concat([]parse.Node{mark(markEnter)}, tree.Root.Nodes, []parse.Node{mark(markLeave)})
	return nil
}

// markLoops reports whether node fits in room. With maxDepth, that bounds the
// stack, whose overflow would end the process.
func markLoops(node parse.Node, room int) bool {
	var children []parse.Node
	branch := func(b *parse.BranchNode) []parse.Node {
		if room--; b.ElseList == nil {
			return []parse.Node{b.Pipe, b.List}
		}
		return []parse.Node{b.Pipe, b.List, b.ElseList}
	}
	switch n := node.(type) {
	case *parse.ListNode:
		children = n.Nodes
	case *parse.IfNode:
		children = branch(&n.BranchNode)
	case *parse.WithNode:
		children = branch(&n.BranchNode)
	case *parse.RangeNode:
		n.List.Nodes = slices.Insert(n.List.Nodes, 0, mark(markStep))
		children = branch(&n.BranchNode)
	case *parse.ActionNode:
		children = []parse.Node{n.Pipe}
	case *parse.TemplateNode:
		if n.Pipe != nil {
			children = []parse.Node{n.Pipe}
		}
	case *parse.ChainNode:
		children = []parse.Node{n.Node}
	case *parse.PipeNode:
		room -= 4 // A call takes about four times the stack of a block.
		for _, command := range n.Cmds {
			children = append(children, command.Args...)
		}
	}
	return room >= 0 && !slices.ContainsFunc(children, func(child parse.Node) bool { return !markLoops(child, room) })
}

// budget is what one execution has used, over the template and all it includes.
type budget struct {
	cancelled    func() error
	steps, depth int
	// held is the size of the output, with that of the includes under way.
	held     int
	exceeded error
}

func (b *budget) check() error {
	switch {
	case b.held > maxBytes:
		b.exceeded = fmt.Errorf("the template's output is over the limit of %d MiB", maxBytes>>20)
	case b.depth > maxDepth:
		b.exceeded = fmt.Errorf("templates include each other past the limit of %d levels", maxDepth)
	case b.steps > maxSteps:
		b.exceeded = fmt.Errorf("the template is over the limit of %d loop turns and includes", maxSteps)
	default:
		b.exceeded = b.cancelled()
	}
	return b.exceeded
}

// output collects a template's text and charges it to a budget.
type output struct {
	*budget
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	switch &p[0] {
	case &marks[markStep]:
		o.steps++
	case &marks[markEnter]:
		o.steps++
		o.depth++
	case &marks[markLeave]:
		o.depth--
	default:
		if o.held += len(p); o.held <= maxBytes {
			o.text.Write(p)
		}
	}
	return len(p), o.check()
}
