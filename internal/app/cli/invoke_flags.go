package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/project"
	"github.com/fnpipe/fnpipe/render"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// messageFlags say what invoke sends.
type messageFlags struct {
	message                    project.Message
	event                      project.Event
	format, data, file, config string
	extensions, arguments      []string
	changed                    func(flag string) bool
}

func (f *messageFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.data, "data", "", "send this `text` (default: {\"message\":\"Hello World\"})")
	flags.StringVar(&f.file, "file", "", "send this `file`, or - for standard input, or a package's folder")
	flags.StringVar(&f.config, "fn-config", "", "make `FILE` a krm function's functionConfig, or a composition function's input")
	flags.StringVarP(&f.format, "format", "f", "", "send `http|cloudevent` (default: what func.yaml says)")
	flags.StringVar(&f.message.ContentType, "content-type", "application/json", "the data's media `type`")
	flags.StringVar(&f.message.Method, "request-type", "POST", "the HTTP `method`")
	flags.StringVar(&f.event.ID, "id", "", "the event's `ID` (default: a random one)")
	flags.StringVar(&f.event.Source, "source", "/boson/fn", "the event's `source`")
	flags.StringVar(&f.event.Type, "type", "boson.fn", "the event's `type`")
	flags.StringArrayVarP(&f.extensions, "extension", "e", nil, "give the event an attribute, as `NAME=VALUE`")
	f.changed = flags.Changed
	exclusiveFlags(cmd, "data", "file")
	completeFlag(cmd, "format", string(funcyaml.HTTP), string(funcyaml.CloudEvent))
}

// read returns the message for a kind of function.
func (f *messageFlags) read(ctx context.Context, stdin io.Reader, kind funcyaml.Kind) (m project.Message, err error) {
	m = f.message
	if m.Event, err = f.eventFor(kind); err != nil {
		return m, err
	}
	if m.Config, err = f.inlineConfig(); err != nil {
		return m, err
	}
	switch {
	case f.changed("data"):
		m.Data = []byte(f.data)
	case f.file == "" && kind == funcyaml.KRM:
		return m, errors.New("a krm function needs --file, with a package or a file of resources")
	case f.file == "" && kind == funcyaml.Composition:
		return m, errors.New("a composition function needs --file, with a composite resource")
	case paths.IsDir(f.file):
		m.Package = f.file
	case f.file != "":
		m.Data, err = readInput(ctx, f.file, stdin)
	}
	if err == nil && f.config != "" {
		m.Config, err = readInput(ctx, f.config, stdin)
	}
	return m, err
}

// inlineConfig returns the config that the arguments after "--" spell, or nil.
func (f *messageFlags) inlineConfig() ([]byte, error) {
	if len(f.arguments) == 0 {
		return nil, nil
	} else if f.config != "" {
		return nil, errors.New("give the function's config with --fn-config or after \"--\", not both")
	}
	kind, values, err := configArguments(f.arguments)
	return yamltree.Encode(render.InlineConfig(kind, values).Root), err
}

// eventFor returns nil unless the message is a CloudEvent.
func (f *messageFlags) eventFor(kind funcyaml.Kind) (_ *project.Event, err error) {
	describesEvent := f.changed("id") || f.changed("source") || f.changed("type") || f.changed("extension")
	isStep := kind == funcyaml.KRM || kind == funcyaml.Composition
	switch format := cmp.Or(f.format, string(kind)); {
	case isStep && (describesEvent || format != string(kind)):
		return nil, fmt.Errorf("a %s function takes neither HTTP requests nor events", kind)
	case isStep || format == string(funcyaml.HTTP) && !describesEvent:
		return nil, nil
	case format == string(funcyaml.HTTP):
		return nil, errors.New("--id, --source, --type and --extension are for an event; add --format cloudevent")
	case format != string(funcyaml.CloudEvent) && format != "cloudevents":
		return nil, fmt.Errorf("--format must be http or cloudevent, not %q", format)
	}
	f.event.Extensions, err = keyValues("--extension", f.extensions)
	return &f.event, err
}

// readInput reads a file, or stdin for "-", and can be interrupted.
func readInput(ctx context.Context, name string, stdin io.Reader) ([]byte, error) {
	in := stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	data, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(in, resource.MaxFileSize+1)) })
	if len(data) > resource.MaxFileSize {
		err = fmt.Errorf("%s is over %d MiB", name, resource.MaxFileSize>>20)
	}
	return data, err
}
