package tekton

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

// UploadPort is where the receiving step listens, on its pod's loopback.
const UploadPort = 8417

// WriteSource writes the given files of a project as a compressed tar.
// It adds the two files by which a step knows the project, even if they are ignored.
func WriteSource(w io.Writer, p *project.Project, files []string) error {
	files = slices.Clip(files)
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	archive := tartree.NewWriter(compressed)
	for _, name := range []string{funcyaml.FileName, ".funcignore"} {
		if paths.Lexists(filepath.Join(p.Dir, name)) && !slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	for _, name := range files {
		archive.Copy(name, filepath.Join(p.Dir, name))
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// upload sends the source through the API server. It waits for the step to listen,
// which that does only when its turn has come.
func (r *run) upload(ctx context.Context, pod string) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return r.Client.DialPod(ctx, r.Namespace, pod, UploadPort)
	}}}
	call := func(method string, body io.Reader) error {
		req, err := http.NewRequestWithContext(ctx, method, "http://localhost/source", body)
		if err != nil {
			return err
		}
		rsp, err := client.Do(req)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer rsp.Body.Close()
		if rsp.StatusCode != http.StatusNoContent {
			return fmt.Errorf("the step answered %s", rsp.Status)
		}
		return nil
	}
	began := time.Now()
	err := poll.Until(ctx, time.Second, func() (bool, error) {
		err := call(http.MethodHead, nil)
		if kube.IsForbidden(err) || err != nil && time.Since(began) > outagePatience {
			return false, err
		}
		return err == nil, nil
	})
	if err == nil {
		body, w := io.Pipe()
		defer body.Close()
		go func() { w.CloseWithError(WriteSource(w, r.Source, r.Files)) }()
		err = call(http.MethodPut, body)
	}
	if err != nil {
		return fmt.Errorf("cannot upload the source: %w", err)
	}
	return nil
}
