package starlark

import (
	"cmp"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	yaml "go.yaml.in/yaml/v2"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

// The yaml module uses go-yaml v2, as upstream's does: what it writes ends up in
// string fields, where every byte is data.

func loadYAML(c call) (starlark.Value, error) {
	var source string
	if err := c.unpack("source", &source); err != nil {
		return nil, err
	}
	if err := manifest.CheckLimits(source); err != nil {
		return nil, err
	}
	var value any
	if err := yaml.Unmarshal([]byte(source), &value); err != nil {
		return nil, err
	}
	return fromYAML(value), nil
}

func dumpYAML(c call) (starlark.Value, error) {
	var source starlark.Value
	if err := c.unpack("source", &source); err != nil {
		return nil, err
	}
	data, err := toGo(source, limit.MaxText)
	if err != nil {
		return nil, fmt.Errorf("%s: source%w", c.name, err)
	}
	text, err := yaml.Marshal(unordered(data))
	return starlark.String(text), err
}

// unordered leaves the order of keys to the encoder, which sorts them.
func unordered(data any) any {
	switch v := data.(type) {
	case yaml.MapSlice:
		mapping := make(map[any]any, len(v))
		for _, entry := range v {
			mapping[entry.Key] = unordered(entry.Value)
		}
		return mapping
	case []any:
		for i, item := range v {
			v[i] = unordered(item)
		}
	}
	return data
}

func base64Arguments(c call) (string, *base64.Encoding, error) {
	var data, name string
	if err := c.unpack("data", &data, "encoding?", &name); err != nil {
		return "", nil, err
	}
	switch name {
	case "", "standard":
		return data, base64.StdEncoding, nil
	case "standard_raw":
		return data, base64.RawStdEncoding, nil
	case "url":
		return data, base64.URLEncoding, nil
	case "url_raw":
		return data, base64.RawURLEncoding, nil
	}
	return "", nil, fmt.Errorf("%s: encoding %q is not standard, standard_raw, url or url_raw", c.name, name)
}

func encodeBase64(c call) (starlark.Value, error) {
	data, encoding, err := base64Arguments(c)
	if err != nil {
		return nil, err
	}
	return starlark.String(encoding.EncodeToString([]byte(data))), nil
}

func decodeBase64(c call) (starlark.Value, error) {
	data, encoding, err := base64Arguments(c)
	if err != nil {
		return nil, err
	}
	decoded, err := encoding.DecodeString(data)
	return starlark.String(decoded), err
}

func readCSV(c call) (starlark.Value, error) {
	var source, comma, comment string
	var lazyQuotes, trim bool
	var width, skip int
	if err := c.unpack("source", &source, "comma?", &comma, "comment?", &comment, "lazy_quotes?", &lazyQuotes,
		"trim_leading_space?", &trim, "fields_per_record?", &width, "skip?", &skip); err != nil {
		return nil, err
	}
	if err := checkItems(float64(strings.Count(source, cmp.Or(comma, ",")) + 4*strings.Count(source, "\n"))); err != nil {
		return nil, err
	}
	reader := csv.NewReader(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)))
	reader.LazyQuotes, reader.TrimLeadingSpace, reader.FieldsPerRecord = lazyQuotes, trim, width
	if err := cmp.Or(setCharacter(&reader.Comma, "comma", comma), setCharacter(&reader.Comment, "comment", comment)); err != nil {
		return nil, err
	}
	for range min(skip, len(source)) {
		_, _ = reader.Read() // a skipped row may be malformed
	}
	records, err := reader.ReadAll()
	rows := make([]starlark.Value, len(records))
	for i, record := range records {
		rows[i] = starlark.NewList(stringTuple(record))
	}
	return starlark.NewList(rows), err
}

func writeCSV(c call) (starlark.Value, error) {
	var source starlark.Value
	var comma string
	if err := c.unpack("source", &source, "comma?", &comma); err != nil {
		return nil, err
	}
	data, err := toGo(source, limit.MaxText)
	if err != nil {
		return nil, fmt.Errorf("%s: source%w", c.name, err)
	}
	records, ok := asRecords(data)
	if !ok {
		return nil, fmt.Errorf("%s: source is not a list of lists", c.name)
	}
	var text strings.Builder
	writer := csv.NewWriter(&text)
	if err := setCharacter(&writer.Comma, "comma", comma); err != nil {
		return nil, err
	}
	err = writer.WriteAll(records)
	return starlark.String(text.String()), err
}

func asRecords(data any) ([][]string, bool) {
	rows, ok := data.([]any)
	records := make([][]string, len(rows))
	for i, row := range rows {
		cells, isList := row.([]any)
		ok = ok && isList
		for _, cell := range cells {
			records[i] = append(records[i], fmt.Sprint(unordered(cell)))
		}
	}
	return records, ok
}

func setCharacter(into *rune, name, value string) error {
	if len(value) > 1 {
		return fmt.Errorf("%s must be one character, not %q", name, value)
	}
	if value != "" {
		*into = rune(value[0])
	}
	return nil
}

func stringTuple(texts []string) starlark.Tuple {
	tuple := make(starlark.Tuple, len(texts))
	for i, text := range texts {
		tuple[i] = starlark.String(text)
	}
	return tuple
}
