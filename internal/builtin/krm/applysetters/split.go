package applysetters

import (
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/resource"
)

// A field such as "acme-my-logs # kpt-set: ${project}-${name}" keeps the part of
// each setter that the config lacks, so its value must be split among the setters.
// Where that can be done in several ways, the config and the package decide.

// maxSplitWork is how many bytes the search of one value's splits may look at, beyond a few passes over it.
const maxSplitWork = 256 << 10

// splits calls visit with each way in which a value can be divided among the
// references. It reports false if there are too many to try.
func (p *pattern) splits(value string, visit func(parts []string)) (complete bool) {
	// Like the release, it ignores text around the pattern's first and last literals.
	last := len(p.literals) - 1
	_, value, hasStart := strings.Cut(value, p.literals[0])
	end := strings.LastIndex(value, p.literals[last])
	if !hasStart || end < 0 {
		return true
	}
	value = value[:end]
	parts, work := make([]string, len(p.setters)), -8*(len(value)+len(p.setters))
	var divide func(i int, rest string)
	divide = func(i int, rest string) {
		if i == len(parts)-1 {
			parts[i], work = rest, work+len(value)+len(parts)
			visit(parts)
			return
		}
		separator := p.literals[i+1]
		for from := 0; from <= len(rest) && work <= maxSplitWork; from++ {
			skipped := strings.Index(rest[from:], separator)
			if skipped < 0 {
				work += len(rest) - from + 1
				return
			}
			from, work = from+skipped, work+skipped+1
			parts[i] = rest[:from]
			divide(i+1, rest[from+len(separator):])
		}
	}
	divide(0, value)
	return work <= maxSplitWork
}

// needsEvidence reports whether the step must split a field, and cannot do so by its text alone.
func (f field) needsEvidence() bool {
	if !f.applies() || !f.pattern.partial || !f.isScalar() {
		return false
	}
	count, hasEmpty := 0, false
	f.pattern.splits(f.node.Text(), func(parts []string) {
		count, hasEmpty = count+1, hasEmpty || slices.Contains(parts, "")
	})
	return count > 1 || hasEmpty
}

// A witness is where a setter's value was seen. Those nearer to a field count for more.
type witness uint8

const (
	inResource witness = iota
	inPackage
	inTree
	// byInference is a value that is itself read from a field with several splits.
	byInference
	witnesses
)

type sighting struct {
	witness       witness
	resource      *resource.Resource
	pkg           string
	setter, value string
}

func sightingOf(w witness, r *resource.Resource, setter, value string) sighting {
	s := sighting{witness: w, setter: setter, value: value}
	if w == inResource {
		s.resource = r
	} else if w != inTree {
		s.pkg = r.Package
	}
	return s
}

// evidence has the values that setters had before the step.
type evidence map[sighting]bool

func (e evidence) add(r *resource.Resource, setter, value string, from, to witness) {
	for w := from; w <= to; w++ {
		e[sightingOf(w, r, setter, value)] = true
	}
}

// gather reads the steps' own configs, then the fields that split in one way
// only, and then those that the first two decide.
func gather(items []*resource.Resource, given values, fields []field) evidence {
	e := evidence{}
	e.addConfigs(items, given)
	var open []field
	for _, f := range fields {
		if !f.isScalar() || len(f.pattern.setters) == 0 {
			continue
		}
		var only []string
		count := 0
		complete := f.pattern.splits(f.node.Text(), func(parts []string) {
			if len(parts) == 1 || !slices.Contains(parts, "") {
				count++
				if count == 1 {
					only = slices.Clone(parts)
				}
			}
		})
		switch {
		case !complete:
		case count == 1:
			for i, setter := range f.pattern.setters {
				e.add(f.resource, setter, only[i], inResource, inTree)
			}
		default:
			open = append(open, f)
		}
	}
	inferred := make([][]string, len(open))
	for i, f := range open {
		if c := e.choose(f); c.tied == 0 {
			inferred[i] = c.parts
		}
	}
	for i, f := range open {
		for j, part := range inferred[i] {
			e.add(f.resource, f.pattern.setters[j], part, byInference, byInference)
		}
	}
	return e
}

// addConfigs reads the values that each Kptfile gives to apply-setters, so that
// a parent's step knows what a subpackage's step has written. The given values
// are left out, as they say what the setters will be, not what they were.
func (e evidence) addConfigs(items []*resource.Resource, given values) {
	for kptfile, data := range stepConfigs(items) {
		for setter, value := range data.Entries() {
			if own := given.get(setter); own == nil || own.Text() != value.Text() {
				e.add(kptfile, setter, value.Text(), inPackage, inTree)
			}
		}
	}
}

// score ranks splits, by its first element that differs.
type score [3 + witnesses]int

const (
	// consistent is 1 if a setter that occurs twice has one value.
	consistent = iota
	// explained is 1 if the field's own package shows every part, even the old values of given setters.
	explained
	// agreesWithConfig counts the parts that equal the config's values.
	agreesWithConfig
	// seen is the first of the counts of parts that each witness shows.
	seen
)

// rate also reports whether the split is possible at all: a setter that is not given is not taken to be empty.
func (e evidence) rate(f field, parts []string) (s score, possible bool) {
	s[consistent], s[explained] = 1, 1
	for i, setter := range f.pattern.setters {
		shown := e[sightingOf(inPackage, f.resource, setter, parts[i])]
		given, isGiven := f.pattern.given[setter]
		switch {
		case parts[i] == "" && !isGiven && !shown:
			return s, false
		case isGiven && given == parts[i]:
			s[agreesWithConfig]++
		}
		if !shown {
			s[explained] = 0
		}
		if parts[i] != parts[f.pattern.first[i]] {
			s[consistent] = 0
		}
		for w := range witnesses {
			if e[sightingOf(w, f.resource, setter, parts[i])] {
				s[seen+int(w)]++
			}
		}
	}
	return s, true
}

// choice is the best split of a field.
type choice struct {
	parts []string // nil if there is none
	// tied counts the other splits that are as good, and rival is one that would give another value.
	tied  int
	rival []string
	// shown is a split in which the package shows each setter that is not given.
	shown []string
	// tooMany is set if not every split was tried.
	tooMany bool
}

func (e evidence) choose(f field) (c choice) {
	var best score
	var shown []string
	complete := f.pattern.splits(f.node.Text(), func(parts []string) {
		s, possible := e.rate(f, parts)
		if shown == nil && e.showsLacking(f, parts) {
			shown = slices.Clone(parts)
		}
		switch order := slices.Compare(s[:], best[:]); {
		case !possible:
		case c.parts == nil || order > 0:
			c, best = choice{parts: slices.Clone(parts)}, s
		case order == 0:
			c.tied++
			if c.rival == nil && f.pattern.kept(parts) != f.pattern.kept(c.parts) {
				c.rival = slices.Clone(parts)
			}
		}
	})
	c.shown, c.tooMany = shown, !complete
	return c
}

func (e evidence) showsLacking(f field, parts []string) bool {
	for i, setter := range f.pattern.setters {
		if _, isGiven := f.pattern.given[setter]; !isGiven && !e[sightingOf(inPackage, f.resource, setter, parts[i])] {
			return false
		}
	}
	return true
}
