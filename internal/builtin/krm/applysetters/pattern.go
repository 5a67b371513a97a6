package applysetters

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}`) })

// pattern is the text of a setter comment, such as "${image}:${tag}", worked
// out once for all the fields that have it.
type pattern struct {
	text string
	// setters are the names in order, and literals the texts before, between and behind them.
	setters, literals []string
	// first is where each setter first occurs.
	first []int
	// given has the config's values of these setters. The pattern applies if there is one.
	given map[string]string
	// partial is set if the config lacks one of the setters.
	partial bool
	err     error

	greedy func() *regexp.Regexp
}

func newPattern(text string, config values) *pattern {
	p := &pattern{text: text, given: map[string]string{}}
	firsts, end, size := map[string]int{}, 0, len(text)
	for i, span := range reference().FindAllStringIndex(text, -1) {
		setter := text[span[0]+len("${") : span[1]-len("}")]
		p.setters, p.literals, end = append(p.setters, setter), append(p.literals, text[end:span[0]]), span[1]
		if _, repeated := firsts[setter]; !repeated {
			firsts[setter] = i
			p.give(setter, config)
		}
		p.first = append(p.first, firsts[setter])
		size += len(p.given[setter])
	}
	p.literals = append(p.literals, text[end:])
	if size > limit.MaxText {
		p.err = limit.ErrTooLong
	}
	p.greedy = sync.OnceValue(func() *regexp.Regexp {
		quoted := make([]string, len(p.literals))
		for i, literal := range p.literals {
			quoted[i] = regexp.QuoteMeta(literal)
		}
		greedy, _ := regexp.Compile(strings.Join(quoted, "(.*)")) // the release too goes on without it
		return greedy
	})
	return p
}

// give takes a setter's value from the config. It may refer to the setters that follow it there.
func (p *pattern) give(setter string, config values) {
	value := config.get(setter)
	if value == nil {
		p.partial = true
		return
	}
	text, err := value.Text(), error(nil)
	if strings.Contains(text, "${") {
		text, err = config.expand(setter)
	}
	p.given[setter] = text
	switch {
	case value.Len() > 0:
		p.err = krm.Refusal("a list or mapping as a setter's value", fmt.Errorf(
			"setter %s is %s, but the values of a config are strings; write it as a block under %q", setter, value.Kind(), setter+": |"))
	case err != nil:
		p.err = fmt.Errorf("setter %s: %w", setter, err)
	}
}

// fill returns the pattern with the config's values, and these parts for the other setters.
func (p *pattern) fill(parts []string) string {
	var text strings.Builder
	for i, setter := range p.setters {
		value, isGiven := p.given[setter]
		if !isGiven {
			value = parts[i]
		}
		text.WriteString(p.literals[i])
		text.WriteString(value)
	}
	return text.String() + p.literals[len(p.setters)]
}

// kept returns what a split keeps of the current value. Two splits give one value if they keep the same.
func (p *pattern) kept(parts []string) string {
	var text strings.Builder
	for i, setter := range p.setters {
		text.WriteString(p.literals[i])
		if _, isGiven := p.given[setter]; isGiven {
			text.WriteByte(0)
		} else {
			text.WriteString(parts[i])
		}
	}
	return text.String()
}

// lacking names the setters that the config lacks, of those at the positions that pass a test, if there is one.
func (p *pattern) lacking(test func(i int) bool) string {
	var names []string
	for i, setter := range p.setters {
		if _, isGiven := p.given[setter]; !isGiven && (test == nil || test(i)) {
			names = append(names, "${"+setter+"}")
		}
	}
	slices.Sort(names)
	return krm.Some(slices.Compact(names), mostNamed)
}

// releaseSplit returns the parts that the releases find, in which each setter takes as much of the value as it can, or nil.
func (p *pattern) releaseSplit(value string) []string {
	if p.greedy() == nil {
		return nil
	}
	if parts := p.greedy().FindStringSubmatch(value); parts != nil && !slices.Contains(parts[1:], "") {
		return parts[1:]
	}
	return nil
}

// releaseGives reports whether the release arrives at this text too.
func (p *pattern) releaseGives(current, text string) bool {
	parts := p.releaseSplit(current)
	return parts != nil && p.fill(parts) == text
}

// list returns the value of a pattern that marks a list.
func (p *pattern) list() (*yamltree.Node, error) {
	if len(p.setters) != 1 || p.literals[0]+p.literals[1] != "" {
		return nil, fmt.Errorf("a list takes one setter and nothing else, not %q", p.text)
	}
	text := p.fill(nil)
	if text == "" {
		return yamltree.List(), nil
	}
	list, err := yamltree.ParseValue(text)
	if err != nil || list.Kind() != yamltree.Sequence {
		return nil, fmt.Errorf("the field is a list, so %s must be a YAML list, not %q", p.text, text)
	}
	return list, nil
}
