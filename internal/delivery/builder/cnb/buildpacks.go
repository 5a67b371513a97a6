package cnb

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/pelletier/go-toml/v2"

	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

const (
	// imageBuildpacks is where builders and packaged buildpacks keep theirs.
	imageBuildpacks = "/cnb/buildpacks"
	// buildpacksDir has the project's buildpacks and links to the builder's, as only root may add to those.
	buildpacksDir = Home + "/buildpacks"
	orderFile     = Home + "/order.toml"
)

type buildpack struct {
	ID      string `toml:"id"`
	Version string `toml:"version"`
}

func (b buildpack) folder() string { return path.Join(strings.ReplaceAll(b.ID, "/", "_"), b.Version) }

// collection gathers the buildpacks that a project lists.
type collection struct {
	w        *tartree.Writer
	req      build.Request
	platform v1.Platform
	// inBuilder is keyed by ID, then version.
	inBuilder map[string]map[string]any
	// written is keyed by folder.
	written map[string]bool
}

// writeBuildpacks makes the project's buildpacks the only group, in place of the builder's order.
func writeBuildpacks(ctx context.Context, w *tartree.Writer, req build.Request, builder Builder, platform v1.Platform) error {
	c := &collection{w: w, req: req, platform: platform, written: map[string]bool{}}
	_ = json.Unmarshal([]byte(builder.Labels["io.buildpacks.buildpack.layers"]), &c.inBuilder) // a builder may have none
	var group []buildpack
	for _, text := range req.Project.Build.Buildpacks {
		found, err := c.add(ctx, text)
		if err != nil {
			return fmt.Errorf("cannot use the buildpack %s: %w", text, err)
		}
		group = append(group, found)
	}
	for id, versions := range c.inBuilder {
		for version := range versions {
			if folder := (buildpack{id, version}).folder(); !c.written[folder] {
				w.Link(buildpacksDir+"/"+folder, imageBuildpacks+"/"+folder)
			}
		}
	}
	order, err := toml.Marshal(map[string]any{"order": []map[string]any{{"group": group}}})
	w.Text(orderFile, string(order))
	return err
}

// add reads the forms that the pack command takes, but for archives and the buildpack registry.
func (c *collection) add(ctx context.Context, text string) (buildpack, error) {
	if image, ok := strings.CutPrefix(text, "docker://"); ok {
		return c.addImage(ctx, image)
	}
	dir := strings.TrimPrefix(text, "file://")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.req.Project.Dir, dir)
	}
	if paths.Exists(filepath.Join(dir, "buildpack.toml")) {
		return c.addFolder(dir)
	}
	wanted, explicit := strings.CutPrefix(strings.Replace(text, "from=builder:", "urn:cnb:builder:", 1), "urn:cnb:builder:")
	id, version, _ := strings.Cut(wanted, "@")
	versions := slices.Sorted(maps.Keys(c.inBuilder[id]))
	host, _, _ := strings.Cut(id, "/")
	switch {
	case version == "" && len(versions) == 1:
		return buildpack{id, versions[0]}, nil
	case slices.Contains(versions, version):
		return buildpack{id, version}, nil
	case len(versions) > 0:
		return buildpack{}, fmt.Errorf("write %s@VERSION with one of the builder's versions: %s", id, strings.Join(versions, ", "))
	case strings.Contains(text, "://") || strings.HasPrefix(text, "urn:cnb:registry:") || strings.HasPrefix(text, "from="):
	case !explicit && !strings.HasPrefix(host, ".") && strings.Contains(id, "/") && strings.ContainsAny(host, ".:"):
		return c.addImage(ctx, text)
	}
	return buildpack{}, fmt.Errorf("it is no folder with a buildpack.toml, no image (docker://NAME), and none of the builder's: %s",
		strings.Join(slices.Sorted(maps.Keys(c.inBuilder)), ", "))
}

func (c *collection) addFolder(dir string) (buildpack, error) {
	var descriptor struct{ Buildpack buildpack }
	text, err := os.ReadFile(filepath.Join(dir, "buildpack.toml"))
	if err := cmp.Or(err, toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &descriptor)); err != nil {
		return buildpack{}, fmt.Errorf("buildpack.toml: %w", err)
	}
	found := descriptor.Buildpack
	if folder := found.folder(); !filepath.IsLocal(folder) || strings.Count(folder, "/") != 1 {
		return found, errors.New("buildpack.toml needs an id and a version under [buildpack]")
	}
	c.written[found.folder()] = true
	c.w.Tree(buildpacksDir+"/"+found.folder(), dir)
	return found, nil
}

// addImage takes a packaged buildpack, and those that it is made of.
func (c *collection) addImage(ctx context.Context, name string) (found buildpack, err error) {
	image, config, err := builderimage.Get(ctx, c.req.Registry, name, c.platform)
	if err != nil {
		return found, err
	}
	if json.Unmarshal([]byte(config.Config.Labels["io.buildpacks.buildpackage.metadata"]), &found) != nil {
		return found, errors.New("the image is not a packaged buildpack: it has no valid label io.buildpacks.buildpackage.metadata")
	}
	files := mutate.Extract(image)
	defer files.Close()
	earlier := maps.Clone(c.written)
	for r := tar.NewReader(files); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return found, err
		}
		rest, ok := strings.CutPrefix(path.Clean("/"+h.Name), imageBuildpacks+"/")
		parts := strings.SplitN(rest, "/", 3)
		if !ok || len(parts) < 2 || earlier[path.Join(parts[:2]...)] {
			continue
		}
		c.written[path.Join(parts[:2]...)] = true
		h.Name = buildpacksDir + "/" + rest
		if h.Typeflag == tar.TypeLink {
			h.Linkname = buildpacksDir[1:] + strings.TrimPrefix(path.Clean("/"+h.Linkname), imageBuildpacks)
		}
		c.w.Entry(*h, r)
	}
}
