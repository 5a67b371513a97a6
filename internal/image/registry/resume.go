package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// A download is given up after this many attempts in a row that brought nothing, or this many in all.
	mostFruitless, mostResumptions = 3, 100
	resumePause                    = 200 * time.Millisecond
	// longestPause is the most that one request waits, in all, because a registry asks it to.
	longestPause = time.Minute
	digestHeader = "Docker-Content-Digest"
)

// sendWhenAsked repeats a request at the time that a busy registry names.
func (c *Client) sendWhenAsked(req *http.Request) (*http.Response, error) {
	for left := longestPause; ; {
		rsp, err := c.send(req)
		if err != nil {
			return nil, err
		}
		pause, asked := retryAfter(rsp)
		if !asked || req.Body != nil && req.GetBody == nil {
			return rsp, nil
		}
		_ = rsp.Body.Close()
		if left -= pause; left < 0 {
			return nil, fmt.Errorf("it is limiting requests (%s), and asks to wait %s", http.StatusText(rsp.StatusCode), pause.Round(time.Second))
		}
		if err := sleep(req.Context(), pause); err != nil {
			return nil, err
		}
		if req.Body != nil {
			req = req.Clone(req.Context())
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

func retryAfter(rsp *http.Response) (pause time.Duration, asked bool) {
	if rsp.StatusCode != http.StatusTooManyRequests && rsp.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	text := rsp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Second), true
	}
	when, err := http.ParseTime(text)
	return max(time.Until(when), time.Second), err == nil
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// isFixed reports whether a second answer to a request could be known to have the same content.
func isFixed(req *http.Request, rsp *http.Response) bool {
	return strings.Contains(beforeRedirects(req).URL.Path, "/sha256:") || rsp.Header.Get(digestHeader) != ""
}

// resumingBody goes on with a download that was cut. Its reader checks the digest of the whole.
type resumingBody struct {
	io.ReadCloser
	client *Client
	req    *http.Request
	first  *http.Response

	done                   int64
	fruitless, resumptions int
}

func (b *resumingBody) Read(p []byte) (int, error) {
	for {
		n, err := b.ReadCloser.Read(p)
		if b.done += int64(n); n > 0 {
			b.fruitless = 0
		}
		if err == nil || errors.Is(err, io.EOF) {
			return n, err
		}
		if err = b.resume(err); err != nil || n > 0 {
			return n, err
		}
	}
}

func (b *resumingBody) resume(cut error) error {
	ctx := b.req.Context()
	if errors.Is(cut, errStalled) {
		b.fruitless += mostFruitless - 1 // each further attempt could take as long
	}
	for b.fruitless < mostFruitless && b.resumptions < mostResumptions && sleep(ctx, resumePause*time.Duration(b.fruitless*b.fruitless)) == nil {
		b.fruitless++
		b.resumptions++
		if rest, err := b.rest(); err == nil {
			_ = b.Close()
			b.ReadCloser = rest
			return nil
		}
	}
	return fmt.Errorf("the download broke off after %d bytes: %w", b.done, cut)
}

// rest asks for what has not been read, and skips the start if the server sends all.
func (b *resumingBody) rest() (io.ReadCloser, error) {
	req := b.req.Clone(b.req.Context())
	if !b.first.Uncompressed { // or a range would count other bytes
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-%s", b.done, lastByte(b.first)))
	}
	rsp, err := b.client.sendWhenAsked(req)
	if err != nil {
		return nil, err
	}
	switch digest := rsp.Header.Get(digestHeader); {
	case digest != b.first.Header.Get(digestHeader) && (digest != "" || !strings.Contains(req.URL.Path, "/sha256:")):
		err = errors.New("the content has changed")
	case rsp.StatusCode == http.StatusOK:
		_, err = io.CopyN(io.Discard, rsp.Body, b.done)
	case rsp.StatusCode != http.StatusPartialContent || !strings.HasPrefix(rsp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", b.done)):
		err = errors.New(rsp.Status)
	}
	if err != nil {
		return nil, errors.Join(err, rsp.Body.Close())
	}
	return rsp.Body, nil
}

// lastByte ends a range where it can, since not every registry takes an open one.
func lastByte(rsp *http.Response) string {
	if rsp.ContentLength <= 0 {
		return ""
	}
	return strconv.FormatInt(rsp.ContentLength-1, 10)
}
