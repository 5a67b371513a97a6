package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// serve is an [fnserver.Launcher].
func (j job) serve(life context.Context, log io.Writer) (fnserver.Process, error) {
	relay, err := relayProgram()
	if err != nil {
		return j.servePublished(life, log)
	}
	address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), fnserver.DefaultPort)
	command := slices.Concat(j.image.Config.Entrypoint, j.arguments())
	if j.access.Network { // which is this machine's, where the usual port may be taken
		if address, err = fnserver.FreeAddress(life); err != nil {
			return fnserver.Process{}, err
		}
		command = append(command, "--address="+address.String())
	}
	r := j.newRun(life, slices.Concat([]string{
		"--network=" + j.network(), oci.Mount{Type: oci.Bind, Source: relay, Target: relayPath}.Flag(),
		"--entrypoint=" + relayPath, j.image.ID, address.String(),
	}, command)...)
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

// servePublished is for where the relay cannot run. The function has a network.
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
