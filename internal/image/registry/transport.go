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
	connectPatience  = 5 * time.Second
	greetingPatience = 6 * time.Second
	// answerPatience bounds a silence, before an answer or within one.
	answerPatience = 30 * time.Second
)

var errSilent = errors.New("no answer in time")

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

// RoundTrip holds every request to the rule on TLS, since go-containerregistry
// would by itself use plain HTTP for private addresses.
func (r roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	host := req.URL.Host
	if req.URL.Scheme != "https" && !r.client.AllowsPlainHTTP(host) {
		return nil, fmt.Errorf("plain HTTP needs --insecure-registry %s", host)
	}
	transport, err := r.client.transport(host)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	if req.URL.Path == "/v2/" { // the greeting, which takes a registry no work
		defer time.AfterFunc(greetingPatience, func() { cancel(errSilent) }).Stop()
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

// watchedBody ends a download that has stalled.
type watchedBody struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	defer time.AfterFunc(answerPatience, func() { b.cancel(fmt.Errorf("the registry sent nothing for %s", answerPatience)) }).Stop()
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
		DialContext:           (&net.Dialer{Timeout: connectPatience}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   connectPatience,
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
