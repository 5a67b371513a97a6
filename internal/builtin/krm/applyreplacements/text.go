package applyreplacements

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// A path that goes on past a string, as data.config\.json.db.host does, names a field of the JSON or YAML in it.

const intoText = "reached into the JSON or YAML of a string"

// heldData is the mapping or list that a string spells.
type heldData struct {
	root *yamltree.Node
	// doc has the root, and stands between the comments of other documents.
	doc           *yamltree.Document
	before, after string
	isJSON        bool
	wrapped       bool
}

// yamltree writes JSON where a document starts with a quoted key. A list or {} is put under one while it is edited.
const wrapStart, wrapEnd = `{"": `, "}"

func parseHeld(text string) (*heldData, error) {
	held := &heldData{isJSON: json.Valid([]byte(text))}
	docs, err := yamltree.Parse(text)
	if fault, ok := errors.AsType[*yamltree.Error](err); ok && !fault.PastLimit {
		// The parser's words may quote a secret.
		return nil, fmt.Errorf("is a string, and line %d of it is neither JSON nor YAML", fault.Line)
	} else if err != nil {
		return nil, fmt.Errorf("is a string that cannot be read: %w", err)
	}
	for _, doc := range docs {
		switch {
		case doc.Root == nil && held.doc == nil:
			held.before += doc.Text()
		case doc.Root == nil:
			held.after += doc.Text()
		case held.doc != nil:
			return nil, errors.New("is a string with several YAML documents, and a path cannot choose among them")
		default:
			held.doc, held.root = doc, doc.Root
		}
	}
	if kind := held.root.Kind(); kind != yamltree.Mapping && kind != yamltree.Sequence {
		return nil, errors.New("is a string that holds no mapping or list")
	}
	if held.wrapped = held.isJSON && (held.root.Kind() == yamltree.Sequence || held.root.Len() == 0); held.wrapped {
		if held.doc, err = yamltree.ParseDocument(wrapStart + text + wrapEnd); err != nil {
			return nil, fmt.Errorf("is a string that cannot be read: %w", err)
		}
		held.root = held.doc.Root.Get("")
	}
	return held, nil
}

// text returns the string with only the edited values changed.
func (held *heldData) text() (string, error) {
	text, err := held.doc.Render(held.doc.Root)
	if held.wrapped {
		text = strings.TrimSuffix(strings.TrimPrefix(text, wrapStart), wrapEnd)
	}
	if err != nil || held.isJSON && !json.Valid([]byte(text)) {
		return "", errors.New("is a string whose format cannot hold the value")
	}
	return held.before + text + held.after, nil
}

// findInText follows the rest of a source's path.
func findInText(at dotpath.Match) ([]dotpath.Match, error) {
	held, err := parseHeld(at.Node.Text())
	if err != nil {
		return nil, fmt.Errorf("%s %w", dotpath.Format(at.Path), err)
	}
	matches, err := at.Rest.Find(held.root, dotpath.Read)
	if err != nil || len(matches) == 0 {
		return nil, err
	} else if matches[0].Rest != nil {
		return findInText(matches[0])
	}
	if held.isJSON {
		matches[0].Node.ResetStyle()
	}
	return matches, nil
}

// copyIntoText follows the rest of a target's path. Its errors follow the string's path.
func (run *run) copyIntoText(at dotpath.Match, access dotpath.Access, o options, value *yamltree.Node) error {
	held, err := parseHeld(at.Node.Text())
	if err != nil {
		return err
	}
	matches, err := at.Rest.Find(held.root, access)
	if err != nil {
		return fmt.Errorf("is a string in which %s", strings.TrimSpace(err.Error()))
	}
	for _, match := range matches {
		if match.Rest != nil {
			err = run.copyIntoText(match, access, o, value)
		} else if err = run.step.Written.Node(value); err == nil {
			err = assignHeld(match.Node, o, value)
			run.set++
		}
		if err != nil {
			return fmt.Errorf("is a string in which %s %w", dotpath.Format(match.Path), err)
		}
		if match.AppendedTo != nil {
			dropRepeatedLast(match.AppendedTo)
		}
	}
	text, err := held.text()
	if err != nil || text == at.Node.Text() {
		return err
	}
	at.Node.SetText(text)
	return run.step.Written.Text(1, text)
}

// assignHeld has no schema to go by, so a string stays one, and a number or a boolean does if the value spells one.
func assignHeld(field *yamltree.Node, o options, value *yamltree.Node) error {
	if o.Delimiter != "" {
		if field.Kind() != yamltree.Scalar || value.Kind() != yamltree.Scalar {
			return fmt.Errorf("is %s, into which a delimiter cannot put %s", field.Kind(), value.Kind())
		} else if o.holds(field.Text(), value.Text()) {
			return nil
		}
		value = yamltree.String(o.splice(field.Text(), value.Text()))
	}
	switch {
	case yamltree.Equal(field, value):
	case field.IsNull() || field.Kind() != yamltree.Scalar:
		field.Replace(value)
	case value.Kind() != yamltree.Scalar:
		return fmt.Errorf("is a scalar, and cannot take %s", value.Kind())
	case field.Type() == yamltree.StringType || yamltree.Plain(value.Text()).IsNull():
		field.SetText(value.Text())
	default:
		field.SetPlain(value.Text())
	}
	return nil
}
