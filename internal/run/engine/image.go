package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// Image is the part of "image inspect" on which the engines agree.
type Image struct {
	// ID is what the engine runs the image by.
	ID               string
	RepoDigests      []string
	OS, Architecture string
	Config           struct {
		User, WorkingDir     string
		Entrypoint, Cmd, Env []string
		Labels               map[string]string
	}
}

// ErrNoSuchImage is the error of [Engine.Inspect] for an image that was not pulled.
var ErrNoSuchImage = errors.New("the engine does not have the image")

// Inspect describes an image that the engine has.
func (e *Engine) Inspect(ctx context.Context, image string) (Image, error) {
	output, err := e.Ask(ctx, "image", "inspect", image)
	if err != nil {
		if said := strings.ToLower(err.Error()); strings.Contains(said, "no such image") || strings.Contains(said, "image not known") {
			err = ErrNoSuchImage
		}
		return Image{}, err
	}
	var found []Image
	if err := json.Unmarshal(output, &found); err != nil || len(found) == 0 || found[0].ID == "" {
		return Image{}, fmt.Errorf("cannot read what %s says of %s: %.200q", e.Name, image, output)
	}
	if e.Name == Nerdctl {
		found[0].ID = image // its "Id" is the config's digest, by which it cannot run an image
	}
	return found[0], nil
}

// Pull fetches an image from host. It passes on the client's settings that an engine
// takes as flags. Docker takes them from its daemon.
func (e *Engine) Pull(ctx context.Context, client *registry.Client, host, image string, flags ...string) error {
	args := append([]string{"pull", "--quiet"}, flags...)
	switch plain := client.AllowsPlainHTTP(host); {
	case e.Name == Podman && plain:
		args = append(args, "--tls-verify=false")
	case e.Name == Nerdctl && plain:
		args = append(args, "--insecure-registry")
	case e.Name == Podman && len(client.CAFiles) > 0:
		dir, err := os.MkdirTemp("", "fnpipe-certs")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		for i, file := range client.CAFiles {
			text, err := os.ReadFile(file)
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".crt")), text, 0o600)); err != nil {
				return err
			}
		}
		args = append(args, "--cert-dir="+dir)
	}
	_, err := e.Do(ctx, append(args, image)...)
	return err
}
