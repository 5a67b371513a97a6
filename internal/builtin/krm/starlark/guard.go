package starlark

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// A script is stopped between steps, but one step, such as "x" * n, can ask for
// more memory than there is. The interpreter has no hook for that, so plantGuards
// rewrites the script to call these, whose names no script can spell.
const (
	addendGuard   = "$addend"
	factorGuard   = "$factor"
	modulusGuard  = "$modulus"
	receiverGuard = "$receiver"
)

func plantGuards(file *syntax.File) {
	through := func(guard string, e syntax.Expr, at syntax.Position) syntax.Expr {
		return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: guard}, Lparen: at, Args: []syntax.Expr{e}, Rparen: at}
	}
	// x % y becomes x * modulus(y), since only * leaves an unknown operand to decide.
	rewrite := func(op *syntax.Token, y *syntax.Expr, at syntax.Position) {
		switch *op {
		case syntax.PLUS, syntax.PLUS_EQ:
			if _, literal := (*y).(*syntax.Literal); !literal {
				*y = through(addendGuard, *y, at)
			}
		case syntax.STAR, syntax.STAR_EQ:
			*y = through(factorGuard, *y, at)
		case syntax.PERCENT:
			*op, *y = syntax.STAR, through(modulusGuard, *y, at)
		case syntax.PERCENT_EQ:
			*op, *y = syntax.STAR_EQ, through(modulusGuard, *y, at)
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryExpr:
			rewrite(&n.Op, &n.Y, n.OpPos)
		case *syntax.AssignStmt:
			rewrite(&n.Op, &n.RHS, n.OpPos)
		case *syntax.DotExpr:
			if methodCheck(n.Name.Name) != nil {
				n.X = through(receiverGuard, n.X, n.Dot)
			}
		}
		return true
	})
}

// guards returns what [plantGuards] calls, and checked forms of Starlark's own functions.
func guards() starlark.StringDict {
	all := starlark.StringDict{
		addendGuard:   guard(func(y starlark.Value) (starlark.Value, error) { return y, checkLength(y, 1) }),
		factorGuard:   guard(func(y starlark.Value) (starlark.Value, error) { return operand{y, syntax.STAR}, nil }),
		modulusGuard:  guard(func(y starlark.Value) (starlark.Value, error) { return operand{y, syntax.PERCENT}, nil }),
		receiverGuard: guard(func(x starlark.Value) (starlark.Value, error) { return asReceiver(x), nil }),
		"range":       starlark.NewBuiltin("range", boundedRange),
		"getattr":     starlark.NewBuiltin("getattr", checkedGetattr),
		"zip":         checked(starlark.Universe["zip"], checkZip),
	}
	for _, name := range []string{"str", "repr", "print", "fail"} {
		all[name] = checked(starlark.Universe[name], checkPrintable)
	}
	return all
}

func guard(f func(starlark.Value) (starlark.Value, error)) starlark.Value {
	return moduleFunc(func(c call) (starlark.Value, error) { return f(c.args[0]) }).builtin("guard")
}

// checked returns a builtin that runs check first.
func checked(function starlark.Value, check func(call) error) starlark.Value {
	b := function.(*starlark.Builtin)
	return starlark.NewBuiltin(b.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if err := check(call{b.Name(), args, kwargs}); err != nil {
			return nil, fmt.Errorf("%s: %w", b.Name(), err)
		}
		return b.CallInternal(thread, args, kwargs)
	})
}

// operand is the right side of an operator, which it checks and then applies.
type operand struct {
	starlark.Value
	op syntax.Token
}

func (y operand) Binary(_ syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	var err error
	if y.op == syntax.STAR {
		err = checkProduct(x, y.Value)
	} else if layout, ok := x.(starlark.String); ok {
		err = checkFilling(strings.Count(string(layout), "%("), y.Value)
	}
	if err != nil {
		return nil, err
	}
	return starlark.Binary(y.op, x, y.Value)
}

// receiver is a string, bytes or a list whose method is about to be looked up.
type receiver struct{ starlark.HasAttrs }

func asReceiver(x starlark.Value) starlark.Value {
	switch x.(type) {
	case starlark.String, starlark.Bytes, *starlark.List:
		return receiver{x.(starlark.HasAttrs)}
	}
	return x
}

func (r receiver) Attr(name string) (starlark.Value, error) {
	method, err := r.HasAttrs.Attr(name)
	check := methodCheck(name)
	if method == nil || check == nil {
		return method, err
	}
	text, _ := starlark.AsString(r.HasAttrs)
	if bytes, ok := r.HasAttrs.(starlark.Bytes); ok {
		text = string(bytes)
	}
	return checked(method, func(c call) error { return check(text, c) }), nil
}

func checkedGetattr(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	if len(args) > 0 {
		args = append(starlark.Tuple{asReceiver(args[0])}, args[1:]...)
	}
	return starlark.Universe["getattr"].(*starlark.Builtin).CallInternal(thread, args, kwargs)
}

// boundedRange replaces range, since making a list of a huge one is a single step.
func boundedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	value, err := starlark.Universe["range"].(*starlark.Builtin).CallInternal(thread, args, kwargs)
	if err == nil && starlark.Len(value) > maxValues {
		return nil, fmt.Errorf("the range is longer than the limit of %d", maxValues)
	}
	return value, err
}
