package project

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

const grpcScheme = "grpc://"

// ErrNotRunning is the error for a function that has no instance on this machine.
var ErrNotRunning = errors.New("is not running on this machine")

// Target is a function that can be invoked. It has a KRM, a Composition, or else an HTTP URL.
type Target struct {
	URL string
	// Transport reaches URL. The default is [http.DefaultTransport].
	Transport   http.RoundTripper
	KRM         function.KRM
	Composition function.Composition
	// Outdated says that it is an instance on this machine whose source has changed since it was built.
	Outdated bool
	// Release, which may be nil, is called by Close.
	Release func()
}

// Close frees what reaches the function.
func (t *Target) Close() {
	if t.Release != nil {
		t.Release()
	}
}

// TargetAt returns the function at an http or https URL, or the composition function at grpc://HOST:PORT.
func TargetAt(ctx context.Context, address string) (*Target, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "grpc"}, u.Scheme) {
		return nil, fmt.Errorf("%q is no URL that starts with http://, https:// or %s", address, grpcScheme)
	}
	if u.Scheme != "grpc" {
		return &Target{URL: address}, nil
	}
	client, err := xfnrpc.Connect(ctx, xfnrpc.Address{Network: "tcp", Address: u.Host}.Dial)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return &Target{URL: address, Composition: client, Release: func() { _ = client.Close() }}, nil
}

// newestRecord returns that of the function's newest instance on this machine, whichever
// process started it, or [ErrNotRunning].
func (p *Project) newestRecord(ctx context.Context) (record, error) {
	records := readRecords(p.recordsDir())
	slices.SortFunc(records, func(a, b record) int { return b.Started.Compare(a.Started) })
	for _, r := range records {
		if u, err := url.Parse(r.URL); err == nil && process.Exists(r.PID) && isListening(ctx, u.Host) {
			return r, nil
		}
	}
	return record{}, fmt.Errorf("%s %w", p.Name, ErrNotRunning)
}

// isListening refuses another machine's address, since a record may have come with the source.
func isListening(ctx context.Context, address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip := net.ParseIP(host)
	own, _ := net.InterfaceAddrs()
	if !ip.IsLoopback() && !slices.ContainsFunc(own, func(a net.Addr) bool { n, ok := a.(*net.IPNet); return ok && n.IP.Equal(ip) }) {
		return false
	}
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", address)
	return err == nil && conn.Close() == nil
}

// Local returns the function on this machine. An HTTP or CloudEvents function must be
// running. A KRM function is built from its source with this machine's tools, and a
// composition function that is not running, or is outdated, is started until the target is closed.
func (p *Project) Local(ctx context.Context, options RunOptions) (*Target, error) {
	if p.Kind() == funcyaml.KRM {
		return p.localKRM(ctx, options)
	}
	running, err := p.newestRecord(ctx)
	outdated := running.Source != "" && running.Source != Fingerprint(p.Dir)
	switch {
	case p.Kind() != funcyaml.Composition && err != nil:
		return nil, err
	case p.Kind() != funcyaml.Composition:
		target, err := TargetAt(ctx, running.URL)
		if err == nil {
			target.Outdated = outdated
		}
		return target, err
	case err == nil && !outdated:
		return TargetAt(ctx, running.URL)
	case outdated:
		fmt.Fprintf(options.log(), "note: %s has changed since it was started at %s, so it is built and started for this call\n", p.Name, running.URL)
	}
	options.Address = ":0"
	instance, err := p.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	target, err := TargetAt(ctx, instance.URL)
	if err != nil {
		instance.Stop()
		return nil, err
	}
	disconnect := target.Release
	target.Release = func() { disconnect(); instance.Stop() }
	return target, nil
}

func (p *Project) localKRM(ctx context.Context, options RunOptions) (*Target, error) {
	options.Address = ""
	options, err := p.resolveOptions(options)
	if err != nil {
		return nil, err
	}
	command, err := p.hostCommand(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Target{KRM: function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
		cmd := command(ctx)
		return process.CallKRM(cmd, cmd.Start, list)
	})}, nil
}
