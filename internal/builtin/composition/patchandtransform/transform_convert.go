package patchandtransform

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

func compileConvert(in *convertInput) (transform, error) {
	c := conversion{to: in.ToType, format: valueOr(in.Format, "none")}
	if c.to == "int" {
		c.to = "int64"
	}
	if !slices.Contains([]string{"string", "bool", "int64", "float64", "object", "array"}, c.to) {
		return nil, fmt.Errorf("convert.toType must be string, bool, int, int64, float64, object or array, not %q", c.to)
	}
	if !slices.Contains([]string{"none", "quantity", "json"}, c.format) {
		return nil, fmt.Errorf("convert.format must be none, quantity or json, not %q", c.format)
	}
	return c.convert, nil
}

type conversion struct{ to, format string }

func (c conversion) convert(in any, _ func(string)) (any, error) {
	if fmt.Sprintf("%T", in) == c.to {
		return in, nil
	}
	switch v := in.(type) {
	case string:
		return c.parse(v)
	case int64:
		return c.choose(in, strconv.FormatInt(v, 10), v == 1, v, float64(v))
	case float64:
		return c.choose(in, strconv.FormatFloat(v, 'f', -1, 64), v == 1, int64(v), v)
	case bool:
		var n int64
		if v {
			n = 1
		}
		return c.choose(in, strconv.FormatBool(v), v, n, float64(n))
	}
	return nil, wrongInput("convert", "a string, a number or a boolean", in)
}

// choose picks the wanted one of a scalar's four forms.
func (c conversion) choose(in any, text string, truth bool, integer int64, float float64) (any, error) {
	switch c {
	case conversion{"string", "none"}:
		return text, nil
	case conversion{"bool", "none"}:
		return truth, nil
	case conversion{"int64", "none"}:
		return integer, nil
	case conversion{"float64", "none"}:
		return float, nil
	}
	return nil, c.unsupported(in)
}

func (c conversion) parse(text string) (any, error) {
	switch c {
	case conversion{"bool", "none"}:
		return strconv.ParseBool(text)
	case conversion{"int64", "none"}:
		return strconv.ParseInt(text, 10, 64)
	case conversion{"float64", "none"}:
		return strconv.ParseFloat(text, 64)
	case conversion{"float64", "quantity"}:
		quantity, err := resource.ParseQuantity(text)
		return quantity.AsApproximateFloat64(), err
	case conversion{"object", "json"}:
		return parseJSON[map[string]any](text)
	case conversion{"array", "json"}:
		return parseJSON[[]any](text)
	}
	return nil, c.unsupported(text)
}

func parseJSON[T any](text string) (any, error) {
	if err := manifest.CheckLimits(text); err != nil {
		return nil, err
	}
	var out T
	err := json.Unmarshal([]byte(text), &out)
	return out, err
}

func (c conversion) unsupported(in any) error {
	return fmt.Errorf("cannot convert %s to %s with the format %s", typeOf(in), c.to, c.format)
}
