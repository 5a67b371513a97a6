// Package imagetest gives tests and benchmarks real parts: images, a registry on
// loopback, and a podman that keeps to one folder.
package imagetest

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Entry is one member of a layer.
type Entry struct {
	tar.Header
	Text string
}

// File returns an entry for an executable file.
func File(name, text string) Entry {
	return Entry{tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: 0o755, Size: int64(len(text))}, text}
}

// Dir returns an entry for a folder.
func Dir(name string) Entry {
	return Entry{Header: tar.Header{Name: name + "/", Typeflag: tar.TypeDir, Mode: 0o755}}
}

// Symlink returns an entry for a symbolic link.
func Symlink(name, target string) Entry {
	return Entry{Header: tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}}
}

// HardLink returns an entry for a hard link.
func HardLink(name, target string) Entry {
	return Entry{Header: tar.Header{Name: name, Typeflag: tar.TypeLink, Linkname: target}}
}

// Copy returns entries that put a file or folder of this machine at a path, with its links followed.
func Copy(source, name string) (entries []Entry, err error) {
	if source, err = filepath.EvalSymlinks(source); err != nil {
		return nil, err
	}
	err = filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(file)
		entries = append(entries, File(name+strings.TrimPrefix(file, source), string(text)))
		return err
	})
	return entries, err
}

// Layer returns a layer that is not compressed, which is quicker to make and to read.
func Layer(entries ...Entry) v1.Layer {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range entries {
		must(w.WriteHeader(&entry.Header))
		_, err := w.Write([]byte(entry.Text))
		must(err)
	}
	must(w.Close())
	return static.NewLayer(archive.Bytes(), types.OCIUncompressedLayer)
}

// Image returns an image for this machine.
func Image(config v1.Config, layers ...v1.Layer) v1.Image {
	return ImageFor(runtime.GOARCH, config, layers...)
}

// ImageFor returns a Linux image for an architecture.
func ImageFor(arch string, config v1.Config, layers ...v1.Layer) v1.Image {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	must(err)
	image, err = mutate.AppendLayers(image, layers...)
	must(err)
	return image
}

// Index returns a multi-platform index of the images.
func Index(images ...v1.Image) v1.ImageIndex {
	index := v1.ImageIndex(empty.Index)
	for _, image := range images {
		config, err := image.ConfigFile()
		must(err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return index
}

// must is for work in memory, which fails only if the test itself is wrong.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
