package yamltree

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"unicode"
)

// maxSharers is how many items may have a trait for it to be looked at. It keeps the work linear.
const maxSharers = 16

// longWord is the length beyond which a word is no more telling.
const longWord = 8

// likeness is the share of what marks out an old item that an edited one has too.
type likeness struct {
	before, after int
	share         float64
}

// A trait is a word of a value or a comment at its place in an item, or that place itself.
type trait struct {
	hash uint64
	// size counts a long word for more than a short one, which two items share more often by chance.
	size int
}

// traitsOf returns the traits of an item, grouped by the value that they belong to.
func traitsOf(seed maphash.Seed, item *Node) (values [][]trait) {
	at := func(place uint64, text string) trait {
		return trait{maphash.Comparable(seed, [2]uint64{place, maphash.String(seed, text)}), min(len(text), longWord)}
	}
	var visit func(place uint64, n *Node)
	visit = func(place uint64, n *Node) {
		comment := n.Comment()
		switch n = n.resolved(); n.kind {
		case Mapping:
			for pair := range slices.Chunk(n.pairs(), 2) {
				visit(at(place, pair[0].text()).hash, pair[1])
			}
		case Sequence:
			for _, child := range n.children() {
				visit(place+1, child)
			}
		default:
			traits := []trait{{place, 1}}
			for word := range strings.FieldsFuncSeq(n.text(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
				traits = append(traits, at(place, word))
			}
			values = append(values, traits)
		}
		if comment != "" {
			values = append(values, []trait{at(place, comment)})
		}
	}
	visit(0, item)
	return values
}

// traitIndex lists the items that have each trait.
type traitIndex map[trait][]int

func (index traitIndex) add(item int, values [][]trait) {
	for _, t := range slices.Concat(values...) {
		if items := index[t]; len(items) == 0 || items[len(items)-1] != item {
			index[t] = append(items, item)
		}
	}
}

// likenesses compares the free items that share a trait, and returns the most alike first.
func (p *pairing) likenesses(seed maphash.Seed) (found []likeness) {
	olds, oldIndex, newIndex := make([][][]trait, len(p.before)), traitIndex{}, traitIndex{}
	for i, item := range p.before {
		olds[i] = traitsOf(seed, item)
		oldIndex.add(i, olds[i])
	}
	for j, item := range p.after {
		if p.m[j] < 0 {
			newIndex.add(j, traitsOf(seed, item))
		}
	}
	freeNew := len(p.after) - (min(len(p.before), len(p.after)) - p.left)
	isCommon := func(t trait) bool { return len(oldIndex[t]) == len(p.before) && len(newIndex[t]) == freeNew }
	for i, values := range olds {
		if p.used[i] {
			continue
		}
		total, shared := 0.0, map[int]float64{}
		for position, traits := range values {
			traits = slices.DeleteFunc(traits, isCommon)
			size := 0
			for _, t := range traits {
				size += t.size
			}
			for _, t := range traits {
				weight := float64(t.size) / float64(max(size, longWord)*len(oldIndex[t])) // no value counts for more than one
				if position == 0 {
					weight *= 2 // people put first what an item is about
				}
				total += weight
				if len(newIndex[t]) <= maxSharers {
					for _, j := range newIndex[t] {
						shared[j] += weight
					}
				}
			}
		}
		for j, weight := range shared {
			found = append(found, likeness{i, j, math.Round(weight/total*1e6) / 1e6})
		}
	}
	slices.SortFunc(found, func(a, b likeness) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.before, b.before), cmp.Compare(a.after, b.after))
	})
	return found
}

// byLikeness pairs the free items that are more alike than a threshold, unless one of
// them is just as like a third.
func (p *pairing) byLikeness(likenesses []likeness, threshold float64) {
	doubtfulOld, doubtfulNew := map[int]bool{}, map[int]bool{}
	for len(likenesses) > 0 && likenesses[0].share > threshold {
		size := 1
		for size < len(likenesses) && likenesses[size].share == likenesses[0].share {
			size++
		}
		tied := slices.DeleteFunc(slices.Clone(likenesses[:size]), func(l likeness) bool {
			return p.used[l.before] || p.m[l.after] >= 0 || doubtfulOld[l.before] || doubtfulNew[l.after]
		})
		likenesses = likenesses[size:]
		olds, news := map[int]int{}, map[int]int{}
		for _, l := range tied {
			olds[l.before]++
			news[l.after]++
		}
		for _, l := range tied {
			if olds[l.before] == 1 && news[l.after] == 1 {
				p.pair(l.before, l.after)
			} else {
				doubtfulOld[l.before], doubtfulNew[l.after] = true, true
			}
		}
	}
}
