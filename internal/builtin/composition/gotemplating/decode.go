package gotemplating

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	yaml11 "go.yaml.in/yaml/v2"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

// document is one object of a template's output.
type document struct {
	fields *structpb.Struct
	// line is where it starts in the output.
	line int
}

func (d document) String() string {
	if name := object.Text(d.fields, "metadata", "annotations", nameAnnotation); name != "" {
		return fmt.Sprintf("resource %q", name)
	}
	return fmt.Sprintf("the %s at line %d of the output", object.Text(d.fields, "kind"), d.line)
}

// decoder reads output as Kubernetes reads a stream: as JSON values if it opens
// with a brace, and otherwise as YAML 1.1, in which a bare on is true.
type decoder struct {
	documents []document
	// hasSecrets says whether to keep the output's text out of errors. A template can
	// change a secret past recognition, so redacting would not be enough.
	hasSecrets func() bool
}

func (t *traits) decode(ctx context.Context, text string, hasSecrets func() bool) ([]document, error) {
	if err := manifest.CheckLimits(text); err != nil {
		return nil, err
	}
	d := &decoder{hasSecrets: hasSecrets}
	line := 1
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		read, err := d.decodeJSON(text)
		var syntax *json.SyntaxError
		if !errors.As(err, &syntax) || !t.yamlAfterJSON || len(d.documents) > 1 {
			return d.documents, err
		}
		text, line = text[read:], 1+strings.Count(text[:read], "\n")
	}
	err := d.decodeYAML(ctx, text, line)
	return d.documents, err
}

// decodeJSON returns how many bytes it made sense of.
func (d *decoder) decodeJSON(text string) (read int, err error) {
	stream := json.NewDecoder(strings.NewReader(text))
	for line := 1; ; {
		var data any
		if err := stream.Decode(&data); errors.Is(err, io.EOF) {
			return read, nil
		} else if err != nil {
			return read, fmt.Errorf("it opens with a brace, but is not JSON: %w", err)
		}
		if err := d.add(data, line); err != nil {
			return read, err
		}
		end := int(stream.InputOffset())
		line, read = line+strings.Count(text[read:end], "\n"), end
	}
}

// decodeYAML splits at each line that starts with three dashes, as Kubernetes does.
func (d *decoder) decodeYAML(ctx context.Context, text string, line int) error {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	start, startLine, at := 0, line, 0
	for current := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(current, "---"); ok {
			if rest = strings.TrimSpace(rest); rest != "" && rest[0] != '#' {
				return fmt.Errorf("line %d: only a comment may follow the separator ---", line)
			}
			// A separator with nothing before it stays in its document.
			if at > start {
				if err := errors.Join(ctx.Err(), d.addYAML(text[start:at], startLine)); err != nil {
					return err
				}
				start, startLine = at+len(current), line+1
			}
		}
		at, line = at+len(current), line+1
	}
	return d.addYAML(text[start:], startLine)
}

func (d *decoder) addYAML(text string, line int) error {
	if strings.Trim(strings.TrimPrefix(text, "---\n"), " \n") == "" {
		return nil
	}
	var data any
	if err := yaml11.Unmarshal([]byte(text), &data); err != nil {
		return d.explain(err, text, line)
	}
	return d.add(data, line)
}

// explain restates a YAML error with a line number of the whole output.
func (d *decoder) explain(err error, text string, startLine int) error {
	number, problem, _ := strings.Cut(strings.TrimPrefix(err.Error(), "yaml: line "), ": ")
	line, notLocated := strconv.Atoi(number)
	lines := strings.Split(text, "\n")
	discreet := d.hasSecrets() || strings.Contains(text, "stringData") || strings.Contains(text, "kind: Secret") ||
		strings.Contains(text, "CompositeConnectionDetails")
	switch {
	case notLocated != nil && discreet:
		return fmt.Errorf("the document at line %d is not valid YAML (the detail is withheld, because it may show a secret)", startLine)
	case notLocated != nil:
		return fmt.Errorf("the document at line %d: %w", startLine, err)
	case discreet || line < 1 || line > len(lines):
		return fmt.Errorf("line %d: invalid YAML: %s", startLine+line-1, problem)
	}
	return fmt.Errorf("line %d: invalid YAML: %s, near %.80q", startLine+line-1, problem, strings.TrimSpace(lines[line-1]))
}

func (d *decoder) add(data any, line int) error {
	value, err := object.FromGo(data)
	switch {
	case err != nil:
		return fmt.Errorf("the document at line %d: %w", line, err)
	case object.IsNull(value):
	case !object.HasKind(value.GetStructValue()):
		return fmt.Errorf("the document at line %d must be an object with a kind and a well-formed apiVersion", line)
	default:
		d.documents = append(d.documents, document{value.GetStructValue(), line})
	}
	return nil
}
