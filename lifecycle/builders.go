package lifecycle

import (
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/host"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/pack"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/s2i"
)

// Builders returns the builders that can be chosen by name. The first is the default.
func Builders() []build.Builder {
	return []build.Builder{
		host.Builder{},
		pack.Builder{},
		s2i.Builder{},
	}
}
