package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// Instance is a function that is serving on this machine.
type Instance struct {
	// Address is the IP:PORT on which it listens.
	Address string
	// URL reaches it. That of a composition function starts with grpc://.
	URL string

	stop context.CancelFunc
	done chan struct{}
	err  error
}

// Wait returns when the function has ended: with nil if it was stopped.
func (i *Instance) Wait() error {
	<-i.done
	return i.err
}

// Stop ends the function and its children, and waits for that. It may be called again.
func (i *Instance) Stop() {
	i.stop()
	<-i.done
}

// Start builds a function, starts it and waits until it is ready. ctx bounds only
// that: the function runs until it exits or is stopped. A KRM function is no server; see [Project.Filter].
func (p *Project) Start(ctx context.Context, options RunOptions) (*Instance, error) {
	reserved, err := p.reserve(ctx, options.Address)
	if err != nil {
		return nil, err
	}
	options.Address = reserved.Addr().String()
	source := Fingerprint(p.Dir)
	program, err := p.prepare(ctx, options)
	_ = reserved.Close()
	if err != nil {
		return nil, err
	}
	return p.launch(ctx, program, source, options)
}

// launch takes the [Fingerprint] that the folder had before the program was built.
func (p *Project) launch(ctx context.Context, program Program, source string, options RunOptions) (*Instance, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	i := &Instance{Address: options.Address, URL: "http://" + reachable(options.Address), stop: stop, done: make(chan struct{})}
	if p.Kind() == funcyaml.Composition {
		i.URL = grpcScheme + reachable(options.Address)
	}
	// Without a log, a failure is told with the function's last words.
	log, unseen := options.log(), &process.Log{}
	if log == io.Discard {
		log = unseen
	}
	name, record, started := p.Name, p.recordOf(i, source), make(chan struct{})
	exited := make(chan struct{})
	go func() {
		defer close(i.done)
		err := program(life, nil, log, log)
		if life.Err() == nil {
			i.err = fmt.Errorf("%s ended: %w%s", name, cmp.Or(err, errors.New("exit status 0")), unseen.Ending())
		}
		close(exited)
		<-started
		record.remove()
	}()
	err := p.awaitReady(ctx, reachable(i.Address), options.StartTimeout, exited)
	if err == nil {
		err = record.write()
	}
	close(started)
	if err != nil {
		i.Stop()
		return nil, cmp.Or(context.Cause(ctx), i.err, fmt.Errorf("%w%s", err, unseen.Ending()))
	}
	return i, nil
}

func (p *Project) awaitReady(ctx context.Context, address string, given time.Duration, exited <-chan struct{}) error {
	timeout, err := p.Run.Timeout()
	if err != nil {
		return err
	}
	timeout = cmp.Or(given, timeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if p.Kind() == funcyaml.Composition {
		var client *xfnrpc.Client
		if client, err = xfnrpc.Await(ctx, xfnrpc.Address{Network: "tcp", Address: address}.Dial, exited); err == nil {
			return client.Close()
		}
	} else if err = awaitHealthy(ctx, "http://"+address+"/"+strings.TrimPrefix(p.Health().Readiness, "/"), exited); err == nil {
		return nil
	}
	return fmt.Errorf("%s was not ready within its run.startTimeout of %s: %w", p.Name, timeout, err)
}

// awaitHealthy probes as a kubelet does, and returns the last failure that tells something.
func awaitHealthy(ctx context.Context, url string, exited <-chan struct{}) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: 5 * time.Second}
	failure := fmt.Errorf("nothing answers at %s", url)
	err = poll.Until(ctx, 40*time.Millisecond, func() (bool, error) {
		if response, err := transport.RoundTrip(request); err == nil {
			_ = response.Body.Close()
			failure = fmt.Errorf("%s answers %s", url, response.Status)
			if response.StatusCode < http.StatusBadRequest {
				return true, nil
			}
		}
		select {
		case <-exited:
			return false, failure
		default:
			return false, nil
		}
	})
	if err != nil {
		return failure
	}
	return nil
}

// reserve keeps a port from being taken while a function is built.
func (p *Project) reserve(ctx context.Context, address string) (net.Listener, error) {
	if p.Kind() == funcyaml.KRM {
		return nil, fmt.Errorf("%s is a krm function, which reads its input and exits, and so is no server", p.Name)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ports := []string{port}
	if port == "" && p.Kind() == funcyaml.Composition {
		ports = []string{"9443", "0"}
	} else if port == "" {
		ports = []string{"8080", "0"}
	}
	host = cmp.Or(host, "127.0.0.1")
	network := "tcp"
	if net.ParseIP(host).To4() != nil {
		network = "tcp4" // or 0.0.0.0 would become ::
	}
	for _, port := range ports {
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, network, net.JoinHostPort(host, port)); err == nil {
			return listener, nil
		}
	}
	return nil, fmt.Errorf("%w; choose another address, as HOST:PORT", err)
}

// reachable turns the address of all interfaces into that of loopback.
func reachable(address string) string {
	switch host, port, _ := net.SplitHostPort(address); host {
	case "0.0.0.0":
		return net.JoinHostPort("127.0.0.1", port)
	case "::":
		return net.JoinHostPort("::1", port)
	}
	return address
}
