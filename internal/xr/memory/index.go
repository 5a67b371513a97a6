package memory

import (
	"iter"
	"maps"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// label is one of an object's labels or, with an empty key, its namespace.
type label struct {
	groupKind
	key, value string
}

// labelIndex has the objects that have, or once had, each label.
type labelIndex map[label]map[name]bool

func (index labelIndex) add(kind groupKind, key name, o *structpb.Struct) {
	note := func(l label) {
		if index[l] == nil {
			index[l] = map[name]bool{}
		}
		index[l][key] = true
	}
	note(label{kind, "", key.namespace})
	for labelKey, value := range object.Child(o, "metadata", "labels").GetFields() {
		note(label{kind, labelKey, value.GetStringValue()})
	}
}

// candidates returns the names that a query may select among c's own objects. A fork
// holds what one XR has written, which is quicker to search than to index.
func (c *Cluster) candidates(kind groupKind, query xr.Query) iter.Seq[name] {
	names, fewest := maps.Keys(c.kinds[kind]), len(c.kinds[kind])
	if c.base != nil {
		return names
	}
	narrow := func(l label) {
		if having := c.labelled[l]; len(having) < fewest {
			names, fewest = maps.Keys(having), len(having)
		}
	}
	if query.Namespace != "" {
		narrow(label{kind, "", query.Namespace})
	}
	for key, value := range query.Labels {
		narrow(label{kind, key, value})
	}
	return names
}
