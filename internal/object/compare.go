package object

import (
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
)

// Unmet returns, in order, the paths at which have lacks a value of want, or has another.
func Unmet(want, have *structpb.Struct) []string {
	c := comparison{}
	c.objects(want, have)
	slices.Sort(c.found)
	return c.found
}

// Lost returns, in order, the paths of the fields that are set in before and gone in after.
// It does not look into lists.
func Lost(before, after *structpb.Struct) []string {
	c := comparison{onlyMissing: true}
	c.objects(before, after)
	slices.Sort(c.found)
	return c.found
}

// Changed returns, in order, the paths at which two objects differ.
func Changed(before, after *structpb.Struct) []string {
	paths := append(Unmet(before, after), Unmet(after, before)...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

// comparison takes null, an empty object and an empty list for no value.
type comparison struct {
	onlyMissing bool
	// path is where it is. A key has the index -1.
	path  []segment
	found []string
}

type segment struct {
	key   string
	index int
}

func (c *comparison) objects(want, have *structpb.Struct) {
	if want == have {
		return
	}
	for key, value := range want.GetFields() {
		c.values(segment{key, -1}, value, have.GetFields()[key])
	}
}

func (c *comparison) values(at segment, want, have *structpb.Value) {
	if want == have || IsNull(want) {
		return
	}
	c.path = append(c.path, at)
	wanted, had := want.GetListValue().GetValues(), have.GetListValue().GetValues()
	switch {
	case want.GetStructValue() != nil:
		c.objects(want.GetStructValue(), have.GetStructValue())
	case want.GetListValue() != nil && len(wanted) == 0:
	case c.onlyMissing && !IsNull(have):
	case len(wanted) > 0 && len(wanted) == len(had):
		for i := range wanted {
			c.values(segment{index: i}, wanted[i], had[i])
		}
	case !equalValues(want, have):
		c.found = append(c.found, c.String())
	}
	c.path = c.path[:len(c.path)-1]
}

func (c *comparison) String() string {
	var path strings.Builder
	for _, s := range c.path {
		switch {
		case s.index >= 0:
			path.WriteString("[" + strconv.Itoa(s.index) + "]")
		case strings.ContainsAny(s.key, "./"):
			path.WriteString("[" + s.key + "]")
		default:
			path.WriteString("." + s.key)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// Ignored returns the paths in the spec and metadata that a function desires for
// a composite resource and that it does not have, since only its status is written.
func Ignored(desired, composite *structpb.Struct) []string {
	if Field(desired, "spec") == nil && Field(desired, "metadata") == nil {
		return nil
	}
	metadata := Fields{"labels": Field(desired, "metadata", "labels"), "annotations": Field(desired, "metadata", "annotations")}
	return Unmet(&structpb.Struct{Fields: Fields{"spec": Field(desired, "spec"), "metadata": Map(metadata)}}, composite)
}
