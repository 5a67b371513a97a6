package isolated

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/run/krmtext"
	"github.com/fnpipe/fnpipe/internal/run/workerio"
)

// handler needs no context, since a worker is killed when its call is given up.
type handler func(input []byte) (output, log []byte, err error)

// Serve is a worker's main loop, as [workerio.Serve] is.
func Serve(in io.Reader, out io.Writer, definitions []builtin.Definition, exit func()) error {
	// Each keeps what it has compiled, from one call to the next.
	handlers := map[string]handler{}
	return workerio.Serve(in, out, protocol, func(request []byte) []byte {
		heading, input, _ := bytes.Cut(request, []byte("\n"))
		if handlers[string(heading)] == nil {
			handlers[string(heading)] = newHandler(definitions, string(heading))
		}
		output, log, err := handlers[string(heading)](input)
		o := outcome{Log: log}
		if err != nil {
			o.Error, o.BadInput = err.Error(), errors.Is(err, krmtext.ErrBadInput)
		}
		line, _ := json.Marshal(o) // which no outcome can fail
		return slices.Concat(line, []byte("\n"), output)
	}, exit)
}

func newHandler(definitions []builtin.Definition, heading string) handler {
	ctx := context.Background()
	id, release, _ := strings.Cut(heading, " ")
	i := slices.IndexFunc(definitions, func(d builtin.Definition) bool { return d.ID == id })
	if i < 0 {
		return func([]byte) (_, _ []byte, _ error) { return nil, nil, fmt.Errorf("the worker has no builtin %s", id) }
	}
	if d := definitions[i]; d.KRM != nil {
		fn := d.KRM(builtin.Release(release))
		return func(input []byte) (_, _ []byte, _ error) { return krmtext.Process(ctx, fn, input) }
	}
	fn := definitions[i].Composition(builtin.Release(release))
	return func(input []byte) (output, _ []byte, err error) {
		req := &fnv1.RunFunctionRequest{}
		if err := proto.Unmarshal(input, req); err != nil {
			return nil, nil, err
		}
		rsp, err := fn.RunFunction(ctx, req)
		if err == nil {
			output, err = proto.Marshal(rsp)
		}
		return output, nil, err
	}
}
