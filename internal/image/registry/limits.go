package registry

import (
	"context"
	"fmt"
	"net/http"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// What a registry says about images is decoded in memory, where it can take a hundred times its size.
const (
	// maxManifest is what the distribution spec has every registry accept.
	maxManifest = 4 << 20
	maxConfig   = 8 << 20
	maxTagList  = 16 << 20
	maxTags     = 1_000_000
)

// limitAnswer leaves a blob alone, whose size its manifest gives.
func limitAnswer(req *http.Request, rsp *http.Response) {
	switch path.Base(path.Dir(beforeRedirects(req).URL.Path)) {
	case "manifests", "referrers":
		rsp.Body = http.MaxBytesReader(nil, rsp.Body, maxManifest)
	case "tags":
		rsp.Body = http.MaxBytesReader(nil, rsp.Body, maxTagList)
	}
}

func beforeRedirects(req *http.Request) *http.Request {
	for req.Response != nil {
		req = req.Response.Request
	}
	return req
}

// ImageOf returns the image that a descriptor has for its platform, and that image's configuration.
func ImageOf(found *remote.Descriptor) (v1.Image, *v1.ConfigFile, error) {
	image, err := found.Image()
	if err != nil {
		return nil, nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, nil, err
	} else if size := manifest.Config.Size; size < 0 || size > maxConfig {
		return nil, nil, fmt.Errorf("its configuration is larger than the limit of %d MiB", maxConfig>>20)
	}
	config, err := image.ConfigFile()
	return image, config, err
}

// listTags bounds the tags of all pages together.
func (c *Client) listTags(ctx context.Context, repository name.Repository) (tags []string, _ error) {
	puller, err := remote.NewPuller(c.Options(ctx)...)
	if err != nil {
		return nil, err
	}
	pages, err := puller.Lister(ctx, repository)
	for size := 0; err == nil && pages.HasNext(); {
		var page *remote.Tags
		if page, err = pages.Next(ctx); err != nil {
			break
		}
		for _, tag := range page.Tags {
			size += len(tag)
		}
		if tags = append(tags, page.Tags...); len(tags) > maxTags || size > maxTagList {
			return nil, fmt.Errorf("its tags are over the limit of %d, or of %d MiB", maxTags, maxTagList>>20)
		}
	}
	return tags, err
}
