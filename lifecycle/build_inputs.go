package lifecycle

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/build"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/project"
)

// buildFiles says what it leaves out, since that may be generated code which the function needs.
func buildFiles(ctx context.Context, p *project.Project, log io.Writer) ([]string, error) {
	selection, err := p.BuildFiles(ctx)
	if note := selection.Note(); note != "" {
		fmt.Fprintln(log, "note:", note)
	}
	return selection.Files, err
}

// inputs returns a digest of all that decides the image, or "" if the builder cannot tell.
// The image's name is no part of it, and neither is what func.yaml says of running it.
func (j *buildJob) inputs(ctx context.Context, content string) (string, error) {
	var tools string
	if versioned, ok := j.builder.(build.Versioned); ok {
		var err error
		if tools, err = versioned.Version(ctx, j.request); err != nil || tools == "" {
			return "", err
		}
	}
	req, p := j.request, j.request.Project
	settings := p.Build
	settings.Builder = j.builder.Name()
	text, err := json.Marshal([]any{content, tools, ownRelease(), p.Name, p.Runtime, p.Kind(), settings, req.Env, req.Platforms, req.Created})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text)), err
}

// ownRelease changes with this program, whose scaffolding and certificates are in the image.
func ownRelease() string {
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// contentDigest covers the files' names, contents and whether they can be run. It
// refuses a link that leaves the project, which would put this machine's files in an image.
func contentDigest(dir string, files []string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	sum, buffer := sha256.New(), make([]byte, 64<<10)
	for _, name := range files {
		if name == funcyaml.FileName {
			continue
		}
		target, _ := root.Readlink(name)
		fmt.Fprintf(sum, "%q %q ", name, target)
		info, err := root.Stat(name)
		switch {
		case target != "" && errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(filepath.Join(filepath.Dir(name), target)):
		case target != "" && err != nil:
			return "", fmt.Errorf("%s links to %s, which is no relative path within the project: put a copy there, or list it in .funcignore", name, target)
		case err != nil:
			return "", err
		case info.Mode().IsRegular():
			fmt.Fprintln(sum, info.Mode()&0o100, info.Size())
			if err := copyFrom(root, name, sum, buffer); err != nil {
				return "", err
			}
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func copyFrom(root *os.Root, name string, w io.Writer, buffer []byte) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyBuffer(w, struct{ io.Reader }{file}, buffer) // File.WriteTo would make a buffer for each file
	return err
}

// basesAreCurrent asks the registry whether a base image's tag has moved. With no network, it has not.
func (j *buildJob) basesAreCurrent(ctx context.Context, images []v1.Image) bool {
	asked := map[string]bool{}
	for _, image := range images {
		manifest, err := image.Manifest()
		if err != nil {
			return false
		}
		base, digest := manifest.Annotations[build.BaseNameAnnotation], manifest.Annotations[build.BaseDigestAnnotation]
		if base == "" || digest == "" || asked[base] || j.options.Offline || strings.Contains(base, "@") {
			continue
		}
		asked[base] = true
		current, err := j.request.Registry.Digest(ctx, base)
		if errors.Is(err, registry.ErrUnreachable) {
			j.logf("note: %s was not checked for a newer release: %v", base, err)
		} else if current != digest {
			return false
		}
	}
	return true
}
