package kclrun

import (
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// senderOf returns the index of the item that a returned one was made from, or -1.
func senderOf(returned, sent *yamltree.Node) int {
	id, err := strconv.Atoi(returned.Get("metadata", "annotations", resource.IDAnnotation).Text())
	if err != nil || id < 1 || id > sent.Len() {
		return -1
	}
	return id - 1
}

// restoreHidden puts back the keys that start with "_", which KCL takes for private and
// leaves out of its output. It reports whether there were any.
func restoreHidden(before, after *yamltree.Node) (restored bool) {
	switch {
	case before.Kind() != after.Kind():
	case before.Kind() == yamltree.Mapping:
		for key, value := range before.Entries() {
			if kept := after.Get(key); kept != nil {
				restored = restoreHidden(value, kept) || restored
			} else if strings.HasPrefix(key, "_") {
				after.Add(key, value.Copy())
				restored = true
			}
		}
	case before.Len() == after.Len():
		for i, item := range before.Items() {
			restored = restoreHidden(item, after.Item(i)) || restored
		}
	default: // items have come or gone, so only a name tells which is which
		byName := map[string]*yamltree.Node{}
		for _, item := range after.Items() {
			byName[item.Get("name").Text()] = item
		}
		for _, item := range before.Items() {
			if name := item.Get("name").Text(); name != "" {
				restored = restoreHidden(item, byName[name]) || restored
			}
		}
	}
	return restored
}
