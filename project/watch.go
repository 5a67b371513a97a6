package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/base/watch"
)

// Watch runs a function until ctx ends, and starts it again at the same address whenever its files
// change. It calls report with each instance that is ready, and with each failure, after which it
// waits for a change. If a change does not build, the previous instance goes on serving.
func (p *Project) Watch(ctx context.Context, options RunOptions, report func(*Instance, error)) error {
	reserved, err := p.reserve(ctx, options.Address)
	if err != nil {
		return err
	}
	defer reserved.Close()
	options.Address = reserved.Addr().String()
	w := &watcher{dir: p.Dir, options: options, reserved: reserved}
	defer w.stop()
	var trigger watch.Trigger
	for {
		start := time.Now()
		due := trigger.Due(map[string]string{p.Dir: Fingerprint(p.Dir)})
		pause := watch.Pause(time.Since(start), trigger.Changing())
		if due {
			if instance, err := w.restart(ctx); ctx.Err() == nil {
				report(instance, err)
			}
		}
		var ended <-chan struct{}
		if w.running != nil {
			ended = w.running.done
		}
		select {
		case <-time.After(pause):
		case <-ended:
			if err := w.running.Wait(); err != nil {
				report(nil, err)
			}
			w.running = nil
		case <-ctx.Done():
			return nil
		}
	}
}

type watcher struct {
	dir      string
	options  RunOptions
	reserved net.Listener
	running  *Instance
}

func (w *watcher) restart(ctx context.Context) (*Instance, error) {
	p, err := Open(w.dir)
	if err != nil {
		return nil, err
	}
	source := Fingerprint(p.Dir)
	program, err := p.prepare(ctx, w.options)
	if err != nil {
		return nil, err
	}
	w.options.Refresh = false // once is enough
	w.stop()
	_ = w.reserved.Close()
	w.running, err = p.launch(ctx, program, source, w.options)
	return w.running, err
}

func (w *watcher) stop() {
	if w.running != nil {
		w.running.Stop()
	}
}

// Fingerprint differs after an edit of the function in a folder, or of the source that it takes
// from elsewhere on this machine. The folder need not hold a project that opens.
func Fingerprint(dir string) string {
	dir = paths.RealSoFar(dir)
	files, err := (&Project{Dir: dir}).files(watch.Unwatched)
	files = append(files, funcyaml.FileName)
	outside := toolchain.OutsideFiles(dir, files)
	for i, name := range files {
		files[i] = filepath.Join(dir, name)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(watch.Fingerprint(append(files, outside...), err))))
}
