package project

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

const (
	watchInterval = 200 * time.Millisecond
	// unwatched is what tools and editors write.
	unwatched = "node_modules/\n__pycache__/\n.venv/\n.*_cache/\n/target/\n.idea/\n*.sw?\n*~\n.#*\n"
)

// Watch runs a function until ctx ends, and starts it again at the same address whenever its files
// change. It calls report with each instance that is ready, and with each failure, after which it
// waits for a change. If a change does not build, the previous instance goes on serving.
func (p *Project) Watch(ctx context.Context, options RunOptions, report func(*Instance, error)) error {
	reserved, err := p.reserve(ctx, options.Address)
	if err != nil {
		return err
	}
	defer reserved.release()
	options.Address = reserved.address
	w := &watcher{dir: p.Dir, options: options, reserved: reserved}
	defer w.stop()
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	// A change is acted on once it has stood for one interval.
	seen, built := p.fingerprint(), ""
	for {
		now := p.fingerprint()
		if now == seen && now != built {
			built = now
			if instance, err := w.restart(ctx); ctx.Err() == nil {
				report(instance, err)
			}
		}
		seen = now
		var ended <-chan struct{}
		if w.running != nil {
			ended = w.running.done
		}
		select {
		case <-ticker.C:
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
	reserved reservation
	running  *Instance
}

func (w *watcher) restart(ctx context.Context) (*Instance, error) {
	p, err := Open(w.dir)
	if err != nil {
		return nil, err
	}
	program, err := p.prepare(ctx, w.options)
	if err != nil {
		return nil, err
	}
	w.stop()
	w.reserved.release()
	w.running, err = p.launch(ctx, program, w.options)
	return w.running, err
}

func (w *watcher) stop() {
	if w.running != nil {
		w.running.Stop()
	}
}

// fingerprint differs after any change to the files, or to why they cannot be listed.
func (p *Project) fingerprint() string {
	var text strings.Builder
	files, err := p.files(unwatched)
	fmt.Fprintln(&text, err)
	for _, name := range append(files, funcyaml.FileName) {
		if info, err := os.Stat(filepath.Join(p.Dir, name)); err == nil {
			fmt.Fprintln(&text, name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}
