//go:build e2e

package e2e

import (
	"context"

	"github.com/fnpipe/fnpipe/internal/image/clusterimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// BuildImageWithKCL pushes fnpipe or fnpipe-cluster, on this machine's C library in place of a public base image.
func (c *Cluster) BuildImageWithKCL(command string) (string, error) {
	base, err := imagetest.LibCBase()
	if err != nil {
		return "", err
	}
	image, err := clusterimage.WithKCL(context.Background(), c.Scratch, command, base, nodePlatform())
	if err != nil {
		return "", err
	}
	return clusterimage.Push(context.Background(), &registry.Client{PlainHTTP: []string{c.Registry}}, c.Registry+"/"+command+":e2e", image)
}
