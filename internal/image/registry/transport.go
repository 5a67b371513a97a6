package registry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/internal/base/keypair"
)

const (
	// greetingPatience bounds the first request to a registry, which takes it no work, once its address is known.
	greetingPatience = 6 * time.Second
	// answerPatience bounds any other silence: of a name server, before an answer, or within one.
	answerPatience = 30 * time.Second
)

var (
	errSilent  = errors.New("no answer in time")
	errStalled = errors.New("the registry sent nothing for 30s")
)

// AllowsPlainHTTP reports whether a registry, given as HOST[:PORT], need not use TLS.
func (c *Client) AllowsPlainHTTP(host string) bool {
	return isLoopback(host) || slices.Contains(c.PlainHTTP, host)
}

func isLoopback(host string) bool {
	host = (&url.URL{Host: host}).Hostname()
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

type roundTripper struct{ client *Client }

func (r roundTripper) RoundTrip(shown *http.Request) (*http.Response, error) {
	req := r.client.unalias(shown)
	rsp, err := r.client.sendWhenAsked(req)
	if err != nil {
		return nil, err
	}
	rsp.Request = shown
	r.client.aliasRedirects(rsp.Header, shown.URL)
	if req.Method == http.MethodGet && rsp.StatusCode == http.StatusOK && isFixed(req, rsp) {
		rsp.Body = &resumingBody{ReadCloser: rsp.Body, client: r.client, req: req, first: rsp}
	}
	limitAnswer(req, rsp)
	return rsp, nil
}

// send holds every request to the rule on TLS, since go-containerregistry
// would by itself use plain HTTP for private addresses.
func (c *Client) send(req *http.Request) (*http.Response, error) {
	host := req.URL.Host
	if req.URL.Scheme != "https" && !c.AllowsPlainHTTP(host) {
		return nil, fmt.Errorf("plain HTTP needs --insecure-registry %s", host)
	}
	transport, err := c.transport(host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	if req.URL.Path == "/v2/" && !isProxied(transport, req) {
		silence := time.AfterFunc(greetingPatience, func() { cancel(errSilent) })
		defer silence.Stop()
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			DNSStart: func(httptrace.DNSStartInfo) { extend(silence, answerPatience) },
			DNSDone:  func(httptrace.DNSDoneInfo) { extend(silence, greetingPatience) },
		})
	}
	rsp, err := transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		cancel(nil)
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() && req.Context().Err() == nil {
			err = errSilent // which, unlike a timeout, is not retried
		}
		return nil, err
	}
	rsp.Body = &watchedBody{rsp.Body, cancel}
	return rsp, nil
}

// isProxied reports whether the name is looked up by a proxy, which does not say when it has done so.
func isProxied(transport *http.Transport, req *http.Request) bool {
	if transport.Proxy == nil {
		return false
	}
	proxy, _ := transport.Proxy(req)
	return proxy != nil
}

// extend sets a timer anew, unless it has ended: a lookup can outlast its request.
func extend(timer *time.Timer, patience time.Duration) {
	if timer.Stop() {
		timer.Reset(patience)
	}
}

// watchedBody ends a download that has stalled.
type watchedBody struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	defer time.AfterFunc(answerPatience, func() { b.cancel(errStalled) }).Stop()
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

func (c *Client) transport(host string) (*http.Transport, error) {
	if known, ok := c.transports.Load(host); ok {
		return known.(*http.Transport), nil
	}
	config, err := c.tlsConfig(host)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: answerPatience, Resolver: c.resolver}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   answerPatience,
		ResponseHeaderTimeout: answerPatience,
		IdleConnTimeout:       answerPatience,
		MaxIdleConnsPerHost:   8,
		ForceAttemptHTTP2:     true,
	}
	c.transports.Store(host, transport)
	return transport, nil
}

// tlsConfig adds CAFiles, and what Docker and podman keep for a host: authorities
// in *.crt, and client certificates in *.cert and *.key.
func (c *Client) tlsConfig(host string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	authorities := slices.Clone(c.CAFiles)
	for _, dir := range certificateDirs() {
		entries, _ := os.ReadDir(filepath.Join(dir, host))
		for _, entry := range entries {
			file := filepath.Join(dir, host, entry.Name())
			if stem, ok := strings.CutSuffix(file, ".cert"); ok {
				// The key is often for root's eyes only, and the registry may not need it.
				if pair, err := tls.LoadX509KeyPair(file, stem+".key"); err == nil {
					config.Certificates = append(config.Certificates, pair)
				}
			} else if strings.HasSuffix(file, ".crt") {
				authorities = append(authorities, file)
			}
		}
	}
	if len(authorities) == 0 {
		return config, nil
	}
	if config.RootCAs, _ = x509.SystemCertPool(); config.RootCAs == nil {
		config.RootCAs = x509.NewCertPool()
	}
	for _, file := range authorities {
		if err := keypair.AddAuthorities(config.RootCAs, file); err != nil {
			return nil, err
		}
	}
	return config, nil
}

func certificateDirs() []string {
	dirs := []string{"/etc/docker/certs.d", "/etc/containers/certs.d"}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, filepath.Join(home, ".docker", "certs.d"), filepath.Join(home, ".config", "containers", "certs.d"))
	}
	return dirs
}
