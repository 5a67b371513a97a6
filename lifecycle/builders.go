package lifecycle

import (
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/build/host"
)

// Builders returns the builders that can be chosen by name. The first is the default.
func Builders() []build.Builder {
	return []build.Builder{
		host.Builder{},
	}
}
