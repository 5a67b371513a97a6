package binary

import (
	"context"
	"io"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/fnserver"
	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
)

// serve starts the program as a composition function, on a port of its own. It is an [fnserver.Launcher].
func (p program) serve(life context.Context, log io.Writer) (fnserver.Process, error) {
	address, err := fnserver.FreeAddress(life)
	if err != nil {
		return fnserver.Process{}, err
	}
	r := p.prepare(life, "--insecure", "--address="+address.String())
	var lastWords process.Log
	r.cmd.Stdout = io.MultiWriter(log, &lastWords)
	r.cmd.Stderr = r.cmd.Stdout
	if err := r.start(address.Port()); err != nil {
		r.release()
		return fnserver.Process{}, err
	}
	wait := func() error {
		defer r.release()
		err := r.cmd.Wait()
		_ = r.cmd.Cancel() // whatever it left running
		if r.cmd.ProcessState == nil {
			return err
		}
		return r.explain(&function.ExitError{Code: process.ExitCode(r.cmd.ProcessState)}, lastWords.String())
	}
	return fnserver.Process{Dial: xfnrpc.Address{Network: "tcp", Address: address.String()}.Dial, Wait: wait}, nil
}
