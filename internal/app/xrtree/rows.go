package xrtree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Row is one line of a drawn tree.
type Row struct {
	// Branch is the lines that lead to the name.
	Branch                                string
	Name, Resource, Synced, Ready, Status string
}

// Rows draws the tree, one resource a row.
func (n *Node) Rows() []Row { return n.appendRows(nil, "", "", n.Namespace) }

func (n *Node) appendRows(rows []Row, branch, indent, namespace string) []Row {
	rows = append(rows, Row{branch, n.label(namespace), cmp.Or(n.ResourceName, "-"), n.statusOf("Synced"), n.statusOf("Ready"), n.summary()})
	for i, child := range n.Children {
		if i == len(n.Children)-1 && n.Omitted == 0 {
			rows = child.appendRows(rows, indent+"└─ ", indent+"   ", n.Namespace)
		} else {
			rows = child.appendRows(rows, indent+"├─ ", indent+"│  ", n.Namespace)
		}
	}
	if n.Omitted > 0 {
		rows = append(rows, Row{Branch: indent + "└─ ", Name: fmt.Sprintf("and %d more", n.Omitted)})
	}
	return rows
}

// label names the namespace only where it is not the parent's.
func (n *Node) label(namespace string) string {
	label := n.Kind + "/" + n.Name
	if n.Namespace != "" && n.Namespace != namespace {
		label += " in " + n.Namespace
	}
	if n.ProviderConfig != "" {
		label += " via " + n.ProviderConfig
	}
	return label
}

func (n *Node) statusOf(kind string) string {
	return cmp.Or(kube.Conditions(n.Conditions).Get(kind).Status, "-")
}

// summary has what the columns Synced and Ready leave unsaid: why either is not
// true, what is held, the revision, and every other condition.
func (n *Node) summary() string {
	var problems, others []string
	if n.Error != "" {
		problems = append(problems, n.Error)
	}
	if n.Deleting {
		problems = append(problems, "being deleted")
	}
	for _, c := range n.Conditions {
		switch inColumn := c.Type == "Synced" || c.Type == "Ready"; {
		case inColumn && c.Status != "True":
			problems = append(problems, join(": ", c.Reason, c.Message))
		case inColumn, c.Type == "Responsive" && c.Status == "True":
		case c.Type == xr.HeldCondition:
			problems = append(problems, join(": ", c.Type, c.Message))
		case c.Status == "True":
			others = append(others, c.Type)
		default:
			others = append(others, c.Type+"="+c.Status)
		}
	}
	if n.Pinned {
		problems = append(problems, "pinned to revision "+n.Revision)
	} else if n.Revision != "" {
		problems = append(problems, "revision "+n.Revision)
	}
	return join("; ", append(problems, strings.Join(others, ", "))...)
}

// join leaves empty parts out.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
