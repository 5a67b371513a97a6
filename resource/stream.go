package resource

import "github.com/fnpipe/fnpipe/resource/yamltree"

// The type of the object that carries resources to and from a function.
const (
	ListAPIVersion = "config.kubernetes.io/v1"
	ListKind       = "ResourceList"
)

// Wrap returns a ResourceList of the given items. config may be nil.
func Wrap(items, config *yamltree.Node) *yamltree.Node {
	list := yamltree.Map()
	list.Add("apiVersion", yamltree.String(ListAPIVersion))
	list.Add("kind", yamltree.String(ListKind))
	list.Add("items", items)
	if config != nil {
		list.Add("functionConfig", config)
	}
	return list
}
