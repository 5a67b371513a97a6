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
	line     int
	position func(line int) string
	// merged counts the objects that run together in it, of which YAML keeps the last.
	merged int
}

func (d document) String() string {
	if name := object.Text(d.fields, "metadata", "annotations", nameAnnotation); name != "" {
		return fmt.Sprintf("resource %q at %s", name, d.position(d.line))
	}
	return fmt.Sprintf("the %s at %s", object.Text(d.fields, "kind"), d.position(d.line))
}

// decoder reads output as Kubernetes reads a stream: as JSON values if it opens
// with a brace, and otherwise as YAML 1.1, in which a bare on is true.
type decoder struct {
	documents []document
	// hasSecrets says whether to keep the output's text out of errors. A template can
	// change a secret past recognition, so redacting would not be enough.
	hasSecrets func() bool
	// position says where the user wrote what made a line of the output.
	position func(line int) string
}

func (t *traits) decode(ctx context.Context, output *rendering, hasSecrets func() bool) ([]document, error) {
	text := output.text
	if err := manifest.CheckLimits(text); err != nil {
		return nil, fmt.Errorf("the template's output: %w", err)
	}
	d := &decoder{hasSecrets: hasSecrets, position: func(line int) string { return output.position(ctx, line) }}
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
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				line = 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
			}
			return read, fmt.Errorf("%s: the output opens with a brace, but is not JSON: %w", d.position(line), err)
		}
		if err := d.add(data, line, 1); err != nil {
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
				return fmt.Errorf("%s: only a comment may follow the separator ---", d.position(line))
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
	return d.add(data, line, countKinds(text))
}

// countKinds counts the keys "kind" at the top level of a YAML document.
func countKinds(text string) (count int) {
	top := -1
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, " ")
		if strings.TrimSpace(rest) == "" || rest[0] == '#' || strings.HasPrefix(line, "---") {
			continue
		}
		if top < 0 {
			top = len(line) - len(rest)
		}
		if len(line)-len(rest) == top && strings.HasPrefix(rest, "kind:") {
			count++
		}
	}
	return count
}

// explain restates a YAML error with the position of its line.
func (d *decoder) explain(err error, text string, startLine int) error {
	number, problem, _ := strings.Cut(strings.TrimPrefix(err.Error(), "yaml: line "), ": ")
	line, notLocated := strconv.Atoi(number)
	lines := strings.Split(text, "\n")
	discreet := d.hasSecrets() || strings.Contains(text, "stringData") || strings.Contains(text, "kind: Secret") ||
		strings.Contains(text, "CompositeConnectionDetails")
	switch {
	case notLocated != nil && discreet:
		return fmt.Errorf("the document at %s is not valid YAML (the detail is withheld, because it may show a secret)", d.position(startLine))
	case notLocated != nil:
		return fmt.Errorf("the document at %s: %w", d.position(startLine), err)
	case discreet || line < 1 || line > len(lines):
		return fmt.Errorf("%s: invalid YAML: %s", d.position(startLine+line-1), problem)
	}
	return fmt.Errorf("%s: invalid YAML: %s, near %.80q", d.position(startLine+line-1), problem, strings.TrimSpace(lines[line-1]))
}

func (d *decoder) add(data any, line, merged int) error {
	value, err := object.FromGo(data)
	switch {
	case err != nil:
		return fmt.Errorf("the document at %s: %w", d.position(line), err)
	case object.IsNull(value):
	case !object.HasKind(value.GetStructValue()):
		return fmt.Errorf("the document at %s must be an object with a kind and a well-formed apiVersion", d.position(line))
	default:
		d.documents = append(d.documents, document{value.GetStructValue(), line, d.position, merged})
	}
	return nil
}
