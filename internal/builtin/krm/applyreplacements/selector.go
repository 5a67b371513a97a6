package applyreplacements

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// identity is that of a resource, or a pattern whose empty fields match anything.
type identity struct {
	krm.Type
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (id identity) selects(other identity) bool {
	return id.Selects(other.Type) && (id.Name == "" || id.Name == other.Name) &&
		(id.Namespace == "" || id.Namespace == cmp.Or(other.Namespace, "default"))
}

func (id identity) String() string {
	var given []string
	for _, field := range [][2]string{
		{"group", id.Group}, {"version", id.Version}, {"kind", id.Kind}, {"namespace", id.Namespace}, {"name", id.Name},
	} {
		if field[1] != "" {
			given = append(given, field[0]+" "+field[1])
		}
	}
	return cmp.Or(strings.Join(given, ", "), "any resource")
}

type selector struct {
	identity
	LabelSelector      string `json:"labelSelector"`
	AnnotationSelector string `json:"annotationSelector"`

	labels, annotations requirements
}

func (s *selector) prepare() error {
	var labelErr, annotationErr error
	s.labels, labelErr = parseRequirements(s.LabelSelector)
	s.annotations, annotationErr = parseRequirements(s.AnnotationSelector)
	return cmp.Or(labelErr, annotationErr)
}

func (s *selector) selectsMetadata(item *item) bool {
	metadata := item.Root.Get("metadata")
	return s.labels.metBy(metadata.Get("labels")) && s.annotations.metBy(metadata.Get("annotations"))
}

// selects rejects by identity and by metadata apart, even within one entry, as kustomize does.
func (t *target) selects(item *item) bool {
	return t.Select.selects(item.id) && t.Select.selectsMetadata(item) &&
		!slices.ContainsFunc(t.Reject, func(reject selector) bool {
			return reject.identity != identity{} && reject.selects(item.id) ||
				reject.LabelSelector+reject.AnnotationSelector != "" && reject.selectsMetadata(item)
		})
}

// requirement is one term of a Kubernetes label selector.
type requirement struct {
	key, operator string
	values        []string
}

type requirements []requirement

var requirementSyntax = sync.OnceValue(func() *regexp.Regexp {
	const word = `[-\w./]`
	return regexp.MustCompile(`^\s*(?:!\s*(` + word + `+)|(` + word + `+)` +
		`(?:\s*(==?|!=|[<>])\s*(` + word + `*)|\s+(in|notin)\s*\(([^()]*)\))?)\s*$`)
})

func parseRequirements(text string) (requirements, error) {
	var parsed requirements
	for _, term := range splitTerms(text) {
		m := requirementSyntax().FindStringSubmatch(term)
		switch {
		case m == nil:
			return nil, fmt.Errorf("selector %q: cannot read %q", text, strings.TrimSpace(term))
		case m[1] != "":
			parsed = append(parsed, requirement{key: m[1], operator: "!"})
		default:
			values := strings.Split(strings.Join(strings.Fields(m[4]+m[6]), ""), ",")
			parsed = append(parsed, requirement{m[2], m[3] + m[5], values})
		}
	}
	return parsed, nil
}

// splitTerms splits a selector at the commas that are outside parentheses.
func splitTerms(text string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	var terms []string
	for piece := range strings.SplitSeq(text, ",") {
		if last := len(terms) - 1; last >= 0 && strings.Count(terms[last], "(") > strings.Count(terms[last], ")") {
			terms[last] += "," + piece
		} else {
			terms = append(terms, piece)
		}
	}
	return terms
}

func (all requirements) metBy(mapping *yamltree.Node) bool {
	return !slices.ContainsFunc(all, func(r requirement) bool { return !r.metBy(mapping.Get(r.key)) })
}

func (r requirement) metBy(value *yamltree.Node) bool {
	listed := value != nil && slices.Contains(r.values, value.Text())
	switch r.operator {
	case "":
		return value != nil
	case "!":
		return value == nil
	case "!=", "notin":
		return !listed
	case "<", ">":
		has, err := strconv.ParseInt(value.Text(), 10, 64)
		bound, boundErr := strconv.ParseInt(r.values[0], 10, 64)
		return err == nil && boundErr == nil && has != bound && (has < bound) == (r.operator == "<")
	default:
		return listed
	}
}
