package buildtest

import (
	"archive/tar"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/project"
)

// Project writes files to a new folder, and opens that.
func Project(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	p, err := project.Open(dir)
	must(t, err)
	return p
}

// Write writes files below a folder. Those that start with "#!" can be run.
func Write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		name, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(text), mode))
	}
}

// Build ends the test, with the build's log, if the build fails.
func Build(t *testing.T, p *project.Project, options lifecycle.BuildOptions) *lifecycle.Built {
	t.Helper()
	var log Log
	options.Log = &log
	built, err := lifecycle.Build(t.Context(), p, options)
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	return built
}

// Contents returns an image's file system, by absolute path. It has no text of a large file.
func Contents(t *testing.T, image v1.Image) map[string]imagetest.Entry {
	t.Helper()
	flat := mutate.Extract(image)
	defer flat.Close()
	entries := map[string]imagetest.Entry{}
	for archive := tar.NewReader(flat); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		must(t, err)
		var text []byte
		if header.Size < 4<<20 {
			text, err = io.ReadAll(archive)
			must(t, err)
		}
		entries[path.Join("/", header.Name)] = imagetest.Entry{Header: *header, Text: string(text)}
	}
}

// Key returns a new key to sign with.
func Key(t *testing.T) crypto.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

// Log collects a build's output, from any goroutine.
type Log struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *Log) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
