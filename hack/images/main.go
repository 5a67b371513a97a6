// Command images builds fnpipe's images and pushes them. "make images" runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/fnpipe/fnpipe/internal/image/clusterimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

var (
	prefix    = flag.String("registry", "", "push under this `HOST[/PATH]`")
	tag       = flag.String("tag", "latest", "the images' tag")
	platforms = flag.String("platforms", "linux/amd64,linux/arm64", "build for these platforms")
	baseImage = flag.String("base", "gcr.io/distroless/cc-debian12:nonroot", "the `image` under fnpipe and fnpipe-cluster, whose KCL engine needs the GNU C library")
	plainHTTP = flag.Bool("plain-http", false, "let the registry do without TLS")
	trimPath  = flag.Bool("trimpath", true, "leave this machine's paths out of the programs")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *prefix == "" {
		return errors.New("say where to push: make images REGISTRY=HOST[/PATH]")
	}
	client := &registry.Client{}
	if host, _, _ := strings.Cut(*prefix, "/"); *plainHTTP {
		client.PlainHTTP = []string{host}
	}
	dir, err := os.MkdirTemp("", "fnpipe-images")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, command := range []string{"fnpipe", "fnpipe-cluster", "fnpipe-wrapper"} {
		images, err := build(ctx, client, dir, command)
		if err != nil {
			return err
		}
		pushed, err := clusterimage.Push(ctx, client, *prefix+"/"+command+":"+*tag, images...)
		if err != nil {
			return err
		}
		fmt.Println(pushed)
	}
	return nil
}

func build(ctx context.Context, client *registry.Client, dir, command string) (images []v1.Image, err error) {
	for text := range strings.SplitSeq(*platforms, ",") {
		platform, err := v1.ParsePlatform(text)
		if err != nil || platform.Architecture == "" {
			return nil, fmt.Errorf("%q is not a platform, such as linux/arm64", text)
		}
		image, err := buildFor(ctx, client, dir, command, *platform)
		if err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	return images, nil
}

func buildFor(ctx context.Context, client *registry.Client, dir, command string, platform v1.Platform) (v1.Image, error) {
	trim := fmt.Sprint("-trimpath=", *trimPath)
	if command == "fnpipe-wrapper" {
		program, err := clusterimage.Build(ctx, dir, "./cmd/"+command, platform, trim)
		if err != nil {
			return nil, err
		}
		return clusterimage.New(program, platform)
	}
	found, _, err := client.Get(ctx, *baseImage, remote.WithPlatform(platform))
	if err != nil {
		return nil, fmt.Errorf("cannot get the base image %s: %w", *baseImage, err)
	}
	base, err := found.Image()
	if err != nil {
		return nil, err
	}
	return clusterimage.WithKCL(ctx, dir, command, base, platform, trim)
}
