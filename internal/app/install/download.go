package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/trust"
)

// stallTimeout ends a download from which nothing has arrived for so long.
const stallTimeout = time.Minute

var errNotFound = errors.New("the server does not have it")

// download writes a URL's contents to a file, and returns their digest.
func (j *job) download(ctx context.Context, u *url.URL, file string) (digest string, err error) {
	f, err := os.Create(file)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	err = j.get(ctx, u, io.MultiWriter(f, hash), j.maxSize())
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), errors.Join(err, f.Close())
}

// downloadSmall fetches a signature or a list of checksums.
func (j *job) downloadSmall(ctx context.Context, u *url.URL) ([]byte, error) {
	var text bytes.Buffer
	err := j.get(ctx, u, &text, trust.MaxBundle)
	return text.Bytes(), err
}

func (j *job) get(ctx context.Context, u *url.URL, w io.Writer, limit int64) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing has arrived for %s", stallTimeout)) })
	defer stall.Stop()
	err := transfer(ctx, u, w, limit, func(done, total int64) {
		stall.Reset(stallTimeout)
		j.Progress.Transfer(path.Base(u.Path), done, total)
	})
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the download was cut short")
	}
	if err != nil {
		return fmt.Errorf("cannot download %s: %w", u.Redacted(), err)
	}
	return nil
}

func transfer(ctx context.Context, u *url.URL, w io.Writer, limit int64, report func(done, total int64)) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return err
	}
	// Otherwise Go would unpack a .gz that a server labels as an encoding, and so change its digest.
	req.Header.Set("Accept-Encoding", "identity")
	rsp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer rsp.Body.Close()
	switch {
	case rsp.StatusCode == http.StatusNotFound, rsp.StatusCode == http.StatusForbidden: // as object stores say it
		return fmt.Errorf("%w (%s)", errNotFound, rsp.Status)
	case rsp.StatusCode != http.StatusOK:
		return fmt.Errorf("the server answered %s", rsp.Status)
	case rsp.ContentLength > limit:
		return tooLarge(limit)
	}
	total := rsp.ContentLength
	_, err = io.Copy(w, &metered{r: rsp.Body, limit: limit, report: func(done int64) { report(done, total) }})
	return err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("it is larger than the limit of %s", function.FormatMemory(limit))
}

// metered fails once more than its limit has been read. report may be nil.
type metered struct {
	r           io.Reader
	done, limit int64
	report      func(done int64)
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.done += int64(n)
	if m.done > m.limit {
		return 0, tooLarge(m.limit)
	}
	if m.report != nil {
		m.report(m.done)
	}
	return n, err
}
