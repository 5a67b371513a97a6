package gotemplating

import (
	"fmt"
	"slices"
	"text/template/parse"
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

// printableName is that of [budget.printable] in a template's tree.
const printableName = "_printable"

func printableCall(at parse.Pos, args ...parse.Node) *parse.CommandNode {
	name := parse.NewIdentifier(printableName).SetPos(at)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: append([]parse.Node{name}, args...)}
}

// checkComparands is for eq and ne, whose error for two lists prints them.
func checkComparands(pipe *parse.PipeNode) {
	isLiteral := func(n parse.Node) bool {
		return n.Type() == parse.NodeString || n.Type() == parse.NodeNumber || n.Type() == parse.NodeBool || n.Type() == parse.NodeNil
	}
	for i, command := range slices.Backward(pipe.Cmds) {
		name, _ := command.Args[0].(*parse.IdentifierNode)
		args := command.Args[1:]
		if name == nil || name.Ident != "eq" && name.Ident != "ne" || len(args)+min(i, 1) == 2 && slices.ContainsFunc(args, isLiteral) {
			continue
		}
		for j, arg := range args {
			if !isLiteral(arg) {
				args[j] = &parse.PipeNode{NodeType: parse.NodePipe, Pos: arg.Position(), Cmds: []*parse.CommandNode{printableCall(arg.Position(), arg)}}
			}
		}
		if i > 0 {
			pipe.Cmds = slices.Insert(pipe.Cmds, i, printableCall(command.Pos))
		}
	}
}

type instrumenter struct {
	source []byte
	// called has the names of the functions that templates call.
	called map[string]bool
}

// locate makes each text of a list a slice of the source, and puts an empty one before each action that prints.
func (c instrumenter) locate(list *parse.ListNode) {
	nodes := make([]parse.Node, 0, 2*len(list.Nodes))
	for _, node := range list.Nodes {
		switch n := node.(type) {
		case *parse.TextNode:
			n.Text = c.source[n.Pos : int(n.Pos)+len(n.Text)]
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				nodes = append(nodes, &parse.TextNode{NodeType: parse.NodeText, Pos: n.Pos, Text: c.source[n.Pos:n.Pos]})
			}
		}
		nodes = append(nodes, node)
	}
	list.Nodes = nodes
}

// instrument marks the start and end of a template and each turn of its loops,
// has each value checked before it is printed, and notes what is called.
func (c instrumenter) instrument(tree *parse.Tree) error {
	if !c.visit(tree.Root, maxNesting) {
		return fmt.Errorf("the template %q nests blocks and parentheses past the limit of %d", tree.Name, maxNesting)
	}
	tree.Root.Nodes = slices.Concat([]parse.Node{mark(markEnter)}, tree.Root.Nodes, []parse.Node{mark(markLeave)})
	return nil
}

// visit reports whether node fits in room. With maxDepth, that bounds the
// stack, whose overflow would end the process.
func (c instrumenter) visit(node parse.Node, room int) bool {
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
		c.locate(n)
	case *parse.IfNode:
		children = branch(&n.BranchNode)
	case *parse.WithNode:
		children = branch(&n.BranchNode)
	case *parse.RangeNode:
		defer func() { n.List.Nodes = slices.Insert(n.List.Nodes, 0, mark(markStep)) }() // once its own nodes are located
		children = branch(&n.BranchNode)
	case *parse.IdentifierNode:
		c.called[n.Ident] = true
	case *parse.ActionNode:
		if len(n.Pipe.Decl) == 0 {
			n.Pipe.Cmds = append(n.Pipe.Cmds, printableCall(n.Pos))
		}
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
		checkComparands(n)
	}
	return room >= 0 && !slices.ContainsFunc(children, func(child parse.Node) bool { return !c.visit(child, room) })
}
