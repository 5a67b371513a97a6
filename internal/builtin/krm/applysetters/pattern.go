package applysetters

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}`) })

// mostNamed is how many setters an error names.
const mostNamed = 20

// pattern is the text of a setter comment, such as "${image}:${tag}", worked
// out once for all the fields that have it.
type pattern struct {
	text string
	// applies is set if the config has one of the setters.
	applies bool
	err     error
	// filled is the text with the config's values put in.
	filled string
	// shape captures each reference's value in a field, if filled still has any.
	shape      *regexp.Regexp
	references []string
}

func newPattern(text string, setters *yamltree.Node) *pattern {
	p := &pattern{text: text, filled: text, references: reference().FindAllString(text, -1)}
	for name, value := range setters.Entries() {
		ref := "${" + name + "}"
		if strings.Contains(text, ref) {
			p.applies = true
			if value.Len() > 0 {
				p.err = fmt.Errorf("setter %s is %s, but the values of a config are strings; write it as a block under %q",
					name, value.Kind(), name+": |")
			}
		}
		var err error
		if p.filled, err = limit.ReplaceAll(p.filled, ref, value.Text()); err != nil {
			p.err = fmt.Errorf("setter %s: %w", name, err)
		}
	}
	if p.applies && p.err == nil && reference().MatchString(p.filled) {
		literals := reference().Split(text, -1)
		for i, literal := range literals {
			literals[i] = regexp.QuoteMeta(literal)
		}
		if p.shape, p.err = regexp.Compile(strings.Join(literals, "(.*)")); p.err != nil {
			p.err = fmt.Errorf("setter comment %q: %w", text, p.err)
		}
	}
	return p
}

// expand returns a field's new value. Setters that the config lacks keep the
// part of the current value that they stand for.
func (p *pattern) expand(current string) (string, error) {
	if p.shape == nil {
		return p.filled, nil
	}
	text := p.filled
	if parts := p.shape.FindStringSubmatch(current); parts != nil && !slices.Contains(parts[1:], "") {
		for i, ref := range slices.Backward(p.references) {
			var err error
			if text, err = limit.ReplaceAll(text, ref, parts[i+1]); err != nil {
				return "", err
			}
		}
	}
	if unknown := reference().FindAllString(text, mostNamed); unknown != nil {
		return "", fmt.Errorf("the config has no value for %s, and none can be read from %q", strings.Join(unknown, ", "), current)
	}
	return text, nil
}

// list returns the value of a pattern that marks a list.
func (p *pattern) list() (*yamltree.Node, error) {
	if len(p.references) != 1 || p.references[0] != p.text {
		return nil, fmt.Errorf("a list takes one setter and nothing else, not %q", p.text)
	}
	if p.filled == "" {
		return yamltree.List(), nil
	}
	list, err := yamltree.ParseValue(p.filled)
	if err != nil || list.Kind() != yamltree.Sequence {
		return nil, fmt.Errorf("the field is a list, so %s must be a YAML list, not %q", p.text, p.filled)
	}
	return list, nil
}
