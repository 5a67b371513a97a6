package imagecache

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"golang.org/x/sync/errgroup"
)

const parallelDownloads = 3

// Add downloads and unpacks an image under a digest, unless it is there already.
// It tells progress how many bytes have arrived, from none to all.
func (c Cache) Add(ctx context.Context, digest string, image v1.Image, progress func(done, total int64)) (err error) {
	if c.Has(digest) {
		return nil
	}
	w, err := c.awaitClaim(ctx, digest)
	if err != nil {
		return fmt.Errorf("cannot write to the image cache, which $XDG_CACHE_HOME can move: %w", err)
	}
	defer func() { err = errors.Join(err, w.release()) }()
	if c.Has(digest) {
		return nil
	}
	config, err := runnableConfig(image)
	if err != nil {
		return err
	}
	staged, limit := filepath.Join(w.dir, "image"), cmp.Or(c.MaxSize, DefaultMaxSize)
	if err := os.MkdirAll(filepath.Join(staged, rootName), 0o700); err != nil {
		return err
	}
	layers, err := download(ctx, image, w.dir, limit, progress)
	if err != nil {
		return err
	}
	if config.Size, err = unpack(ctx, filepath.Join(staged, rootName), layers, config.WorkingDir, limit); err != nil {
		return err
	}
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(staged, manifestName), text, 0o600); err != nil {
		return err
	}
	if err := os.RemoveAll(c.imageDir(digest)); err != nil { // what a cleaner of old files left
		return err
	}
	return os.Rename(staged, c.imageDir(digest))
}

func runnableConfig(image v1.Image) (Config, error) {
	file, err := image.ConfigFile()
	if err != nil {
		return Config{}, err
	}
	if system, arch := cmp.Or(file.OS, "linux"), cmp.Or(file.Architecture, runtime.GOARCH); system != "linux" || arch != runtime.GOARCH {
		return Config{}, fmt.Errorf("it is built for %s/%s, not linux/%s; an engine may emulate that, with --executor container", system, arch, runtime.GOARCH)
	}
	c := file.Config
	if len(c.Entrypoint)+len(c.Cmd) == 0 {
		return Config{}, errors.New("it has no entrypoint, so it is not a function")
	}
	return Config{Entrypoint: c.Entrypoint, Cmd: c.Cmd, Env: c.Env, WorkingDir: path.Clean("/" + c.WorkingDir)}, nil
}

// download saves every layer first, so that no byte is unpacked before its digest is checked.
func download(ctx context.Context, image v1.Image, dir string, limit int64, progress func(done, total int64)) ([]v1.Layer, error) {
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	meter := &meter{report: progress}
	for _, layer := range layers {
		size, err := layer.Size()
		if err != nil {
			return nil, err
		}
		if size < 0 || size > limit-meter.total {
			return nil, tooLarge(limit)
		}
		meter.total += size
	}
	progress(0, meter.total)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	saved := make([]v1.Layer, len(layers))
	for i, layer := range layers {
		group.Go(func() (err error) {
			file := savedLayer{layer, filepath.Join(dir, strconv.Itoa(i))}
			if err = file.save(ctx, meter); err == nil {
				saved[i], err = partial.CompressedToLayer(file)
			}
			return err
		})
	}
	return saved, group.Wait()
}

// savedLayer is a layer that is read from a file.
type savedLayer struct {
	partial.CompressedLayer
	path string
}

func (l savedLayer) Compressed() (io.ReadCloser, error) { return os.Open(l.path) }

func (l savedLayer) save(ctx context.Context, meter io.Writer) error {
	blob, err := l.CompressedLayer.Compressed() // checks the size and digest as it ends
	if err != nil {
		return err
	}
	defer blob.Close()
	file, err := os.Create(l.path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(file, meter), interruptible{ctx, blob})
	return errors.Join(err, file.Close())
}

type meter struct {
	mu          sync.Mutex
	done, total int64
	report      func(done, total int64)
}

func (m *meter) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += int64(len(p))
	m.report(m.done, m.total)
	return len(p), nil
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
