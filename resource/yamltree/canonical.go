package yamltree

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
)

// Canonicalize edits a tree into what Kubernetes sends as JSON: a key that is a
// boolean or a number gets JSON's spelling, and !!binary is decoded. An error is an [*Error].
func (n *Node) Canonicalize() error {
	if n.Kind() == Scalar && n.decoration().tag == "!!binary" {
		data, err := base64.StdEncoding.DecodeString(n.text())
		if err != nil {
			return &Error{Line: n.Line(), Message: "the !!binary value is not base64"}
		}
		n.SetText(string([]rune(string(data))))
		n.style = doubleQuoted
		n.decorate(func(d *decor) { *d = decor{} })
	}
	for i, child := range n.children() {
		if err := child.Canonicalize(); err != nil {
			return err
		}
		if n.kind != Mapping || i%2 == 1 || child.resolved().Type() == StringType {
			continue
		}
		key := &Node{kind: Scalar, style: doubleQuoted, line: child.line}
		switch value := child.resolved().scalarValue().(type) {
		case bool, int64:
			key.storeText(fmt.Sprint(value))
		case float64:
			key.storeText(strings.NewReplacer("+Inf", ".inf", "Inf", ".inf", "NaN", ".nan").Replace(strconv.FormatFloat(value, 'g', -1, 32)))
		default:
			return &Error{Line: child.Line(), Message: "Kubernetes cannot read this key; put it in quotes"}
		}
		n.setChild(i, key)
	}
	return nil
}
