// Package sequencer stands in for function-sequencer, which holds composed
// resources back until those before them are ready.
package sequencer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:         "function-sequencer",
	IgnoresTag: true,
	Releases: []builtin.Release{
		"v0.1.0", "v0.1.1", "v0.1.2", "v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3", "v0.3.0", "v0.4.0", "v0.5.0", "v0.6.0",
	},
	Composition: func(release builtin.Release) function.Composition {
		return xfn.New(xfn.Schema{Release: release, Strict: release.AtLeast("v0.4.0")}, traitsOf(release).compile)
	},
}

// traits lists how the releases differ, apart from the input fields that they know.
type traits struct {
	// awaitsPatterns takes the name of what is waited for as a regular expression.
	awaitsPatterns bool
	// anchors makes an expression match a whole name, unless it has an anchor of its own.
	anchors bool
	// holdsPatterns takes the name of what is held back as an expression too.
	holdsPatterns bool
	// keepsObserved spares what an expression matches if it exists already.
	keepsObserved bool
	// checksPatterns refuses a bad expression even if it holds nothing back.
	checksPatterns bool
	// skipsUsages makes no Usage whose user is itself one.
	skipsUsages bool
	// usagesFirst makes Usages between neighbours, whether or not they are ready.
	usagesFirst bool
}

func traitsOf(r builtin.Release) traits {
	return traits{
		awaitsPatterns: r.AtLeast("v0.2.0"),
		anchors:        r.AtLeast("v0.2.1"),
		holdsPatterns:  r.AtLeast("v0.2.2"),
		keepsObserved:  r.AtLeast("v0.2.3"),
		checksPatterns: r.AtLeast("v0.4.0"),
		skipsUsages:    r.AtLeast("v0.5.0"),
		usagesFirst:    r.AtLeast("v0.6.0"),
	}
}

type input struct {
	xfn.Header
	Rules          []ruleInput `json:"rules"`
	Deletion       bool        `json:"enableDeletionSequencing" since:"v0.4.0"`
	ReplayDeletion bool        `json:"replayDeletion" since:"v0.4.0"`
	UsageVersion   string      `json:"usageVersion" since:"v0.4.0"`
	ResetReadiness bool        `json:"resetCompositeReadiness" since:"v0.4.0"`
	CacheTTL       string      `json:"cacheTTL" since:"v0.6.0"`
}

type ruleInput struct {
	Sequence   []string `json:"sequence"`
	Condition  string   `json:"condition" since:"v0.6.0"`
	CreateOnly bool     `json:"createOnly" since:"v0.6.0"`
	DeleteOnly bool     `json:"deleteOnly" since:"v0.6.0"`
}

type program struct {
	traits
	in    *input
	ttl   *time.Duration
	rules []rule
}

type rule struct {
	ruleInput
	members []member
	// applies is nil if the rule has no condition.
	applies *condition
}

// member is one entry of a sequence.
type member struct {
	name    string
	pattern *regexp.Regexp
	// invalid fails only a call that needs the pattern, as in the releases.
	invalid error
}

func (t traits) compile(in *input) (xfn.Program, error) {
	p := &program{traits: t, in: in}
	if in.CacheTTL != "" {
		ttl, err := time.ParseDuration(in.CacheTTL)
		if err != nil {
			return nil, fmt.Errorf("cacheTTL: %w", err)
		}
		p.ttl = &ttl
	}
	for i, given := range in.Rules {
		if given.CreateOnly && given.DeleteOnly {
			return nil, fmt.Errorf("rules[%d] cannot be both createOnly and deleteOnly", i)
		}
		r := rule{ruleInput: given}
		if given.Condition != "" {
			var err error
			if r.applies, err = compileCondition(given.Condition); err != nil {
				return nil, fmt.Errorf("rules[%d].condition: %w", i, err)
			}
		}
		for _, name := range given.Sequence {
			r.members = append(r.members, t.member(name))
		}
		p.rules = append(p.rules, r)
	}
	return p.run, nil
}

func (t traits) member(name string) member {
	m, expression := member{name: name}, name
	if t.anchors && !strings.HasPrefix(name, "^") && !strings.HasSuffix(name, "$") {
		expression = "^" + name + "$" // with no group, so that a|b matches ax and xb, as in the releases
	}
	var err error
	if m.pattern, err = regexp.Compile(expression); err != nil {
		m.invalid = fmt.Errorf("%q: %w", name, err)
	}
	return m
}

// among returns the names in resources that the member stands for.
func (m member) among(resources map[string]*fnv1.Resource, asPattern bool) (names []string, err error) {
	if !asPattern {
		if _, ok := resources[m.name]; ok {
			names = append(names, m.name)
		}
		return names, nil
	}
	if m.invalid != nil {
		return nil, m.invalid
	}
	for name := range resources {
		if m.pattern.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}
