package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/imagecache"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/relay"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// serve is an [fnserver.Launcher].
func (j job) serve(life context.Context, log io.Writer) (fnserver.Process, error) {
	if j.access.Network && !relay.Supports(j.image.Architecture) {
		return j.servePublished(life, log)
	}
	r, err := j.newRelayedRun(life)
	if err != nil {
		return fnserver.Process{}, err
	}
	stdin, err := r.cmd.StdinPipe()
	if err != nil {
		r.release()
		return fnserver.Process{}, err
	}
	ours, theirs := net.Pipe()
	r.cmd.Stdout, r.cmd.Stderr = theirs, log
	go func() {
		_, _ = io.Copy(stdin, theirs)
		_ = stdin.Close()
	}()
	context.AfterFunc(life, func() { _ = theirs.Close() })
	return r.launch(dialOnce(ours), func() { _ = theirs.Close() })
}

// newRelayedRun prepares a container whose standard input and output lead to the function's port.
func (j job) newRelayedRun(life context.Context) (*run, error) {
	command, port := slices.Concat(j.image.Config.Entrypoint, j.arguments()), uint16(fnserver.DefaultPort)
	if j.access.Network { // which may be this machine's, where the usual port may be taken
		address, err := fnserver.FreeAddress(life)
		if err != nil {
			return nil, err
		}
		command, port = append(command, "--address="+address.String()), address.Port()
	}
	paths := imagecache.Candidates(command[0], slices.Concat(j.image.Config.Env, j.access.Env), j.image.Config.WorkingDir)
	program, err := relay.Program(j.image.Architecture, relay.Server{Arguments: len(command), Paths: paths, Port: port})
	if err != nil {
		return nil, err
	}
	r := &run{job: j, ctx: life}
	r.cmd, r.releaseContainer, err = j.engine.CommandWith(life, program, slices.Concat(j.options(), []string{"--network=" + j.network(), j.image.ID}, command)...)
	return r, err
}

// servePublished is for an image that has no relay. The function has a network.
func (j job) servePublished(life context.Context, log io.Writer) (fnserver.Process, error) {
	address, err := fnserver.FreeAddress(life)
	if err != nil {
		return fnserver.Process{}, err
	}
	r := j.newRun(life, append([]string{fmt.Sprintf("--publish=%s:%d", address, fnserver.DefaultPort), j.image.ID}, j.arguments()...)...)
	r.cmd.Stdout, r.cmd.Stderr = log, log
	return r.launch(xfnrpc.Address{Network: "tcp", Address: address.String()}.Dial, func() {})
}

// arguments replace the image's Cmd, unless that is all it has.
func (j job) arguments() []string {
	if len(j.image.Config.Entrypoint) == 0 {
		return append(slices.Clone(j.image.Config.Cmd), "--insecure")
	}
	return []string{"--insecure"}
}

func (r *run) launch(dial xfnrpc.Dialer, hangUp func()) (fnserver.Process, error) {
	if err := r.start(); err != nil {
		r.release()
		return fnserver.Process{}, err
	}
	return fnserver.Process{Dial: dial, Wait: func() error {
		defer r.release()
		defer hangUp()
		if err := r.cmd.Wait(); r.cmd.ProcessState == nil {
			return err
		}
		return r.explain(&function.ExitError{Code: process.ExitCode(r.cmd.ProcessState)})
	}}, nil
}

func dialOnce(conn net.Conn) xfnrpc.Dialer {
	var used atomic.Bool
	return func(context.Context) (net.Conn, error) {
		if used.Swap(true) {
			return nil, errors.New("the container's connection has closed")
		}
		return conn, nil
	}
}
