// Package format reads and writes fnpipe's own versioned files.
package format

import (
	"cmp"
	"fmt"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Read decodes a file that holds one object of a kind in fnpipe.dev. If there is
// no such file, the error is [fs.ErrNotExist].
func Read(name, kind string, into any) error {
	text, err := resource.ReadText(name)
	if err != nil {
		return err
	}
	return Decode(name, text, kind, into)
}

// Decode is [Read] for a text that has been read already. Unknown fields are errors.
func Decode(name, text, kind string, into any) error {
	root, err := yamltree.ParseValue(text)
	if err != nil {
		return resource.AtFile(name, err)
	}
	if version, found := root.Get("apiVersion").Text(), root.Get("kind").Text(); version != v1alpha1.APIVersion || found != kind {
		return fmt.Errorf("%s: this release reads apiVersion %s and kind %s, but the file has %s and %s",
			name, v1alpha1.APIVersion, kind, cmp.Or(version, "no apiVersion"), cmp.Or(found, "no kind"))
	}
	if err := root.DecodeStrict(into); err != nil {
		return resource.AtFile(name, err)
	}
	return nil
}

// Encode writes a value as YAML, following its "json" struct tags.
func Encode(value any) ([]byte, error) {
	root, err := yamltree.FromValue(value)
	if err != nil {
		return nil, err
	}
	return yamltree.Encode(root), nil
}
