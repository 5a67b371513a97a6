package patchandtransform

import (
	"crypto/sha1" //nolint:gosec // ToSha1 is one of the conversions.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/adler32"
	"math"
	"regexp"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
)

const floatAdvice = "numbers in a resource are floats, so convert to int64 first"

func (t *traits) compileString(in *stringInput, checked bool) (transform, error) {
	switch {
	case in.Type == "Format" && in.Format != nil:
		return func(data any, warn func(string)) (any, error) { return boundedFormat(*in.Format, []any{data}, warn) }, nil
	case in.Type == "Convert" && in.Convert != nil:
		return convertString(*in.Convert), nil
	case in.Type == "TrimPrefix" && in.Trim != nil:
		return editText(func(text string) string { return strings.TrimPrefix(text, *in.Trim) }), nil
	case in.Type == "TrimSuffix" && in.Trim != nil:
		return editText(func(text string) string { return strings.TrimSuffix(text, *in.Trim) }), nil
	case in.Type == "Regexp" && in.Regexp != nil && (in.Regexp.Match != "" || !checked):
		return compileExtract(in.Regexp.Match, in.Regexp.Group)
	case in.Type == "Join" && in.Join != nil:
		return join(in.Join.Separator), nil
	case in.Type == "Replace" && in.Replace != nil && (in.Replace.Search != "" || !checked):
		return func(data any, warn func(string)) (any, error) {
			return limit.ReplaceAll(asText(data, warn), in.Replace.Search, in.Replace.Replace)
		}, nil
	case in.Type == "" && in.Format != nil && !t.mathNeedsType:
		// The first release accepts this transform, but cannot run it.
		return failing(required("string.type")), nil
	}
	return nil, t.stringFault(in.Type)
}

func (t *traits) stringFault(kind string) error {
	needs := map[string]string{
		"": "type", "Format": "fmt", "Convert": "convert", "TrimPrefix": "trim", "TrimSuffix": "trim", "Regexp": "regexp.match",
	}
	if t.joinAndReplace {
		needs["Join"], needs["Replace"] = "join", "replace.search"
	}
	if field, ok := needs[kind]; ok {
		return required("string." + field)
	}
	return fmt.Errorf("string.type: release %s has no type %q", t.release, kind)
}

func boundedFormat(layout string, values []any, warn func(string)) (string, error) {
	if err := limit.Format(layout, values); err != nil {
		return "", err
	}
	return format(layout, values, warn), nil
}

// format is fmt.Sprintf, with a warning where that garbles a value.
func format(layout string, values []any, warn func(string)) string {
	text := fmt.Sprintf(layout, values...)
	if fault, ok := xfn.FormatFault(text); ok {
		message := fmt.Sprintf("the format %q does not fit its values, and gives %s", layout, fault)
		if strings.Contains(fault, "float64") {
			message += "; " + floatAdvice
		}
		warn(message)
		return text
	}
	for _, value := range values {
		if hasExponent(value) && strings.Contains(text, fmt.Sprint(value)) {
			warn("a whole number is written with an exponent; " + floatAdvice)
			break
		}
	}
	return text
}

func hasExponent(value any) bool {
	n, ok := value.(float64)
	return ok && n == math.Trunc(n) && strings.Contains(fmt.Sprint(n), "e+")
}

func asText(data any, warn func(string)) string {
	if text, ok := data.(string); ok {
		return text
	}
	return format("%v", []any{data}, warn)
}

func editText(edit func(string) string) transform {
	return func(data any, warn func(string)) (any, error) { return edit(asText(data, warn)), nil }
}

func compileExtract(pattern string, group int64) (transform, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("string.regexp.match: %w", err)
	}
	return func(data any, warn func(string)) (any, error) {
		groups := re.FindStringSubmatch(asText(data, warn))
		if group < 0 || group >= int64(len(groups)) {
			return nil, fmt.Errorf("the regexp %q has no match for group %d", pattern, group)
		}
		return groups[group], nil
	}, nil
}

// join follows every item with the separator and then takes off one byte, as
// the releases do.
func join(separator string) transform {
	return func(data any, warn func(string)) (any, error) {
		items, ok := data.([]any)
		if !ok {
			return nil, wrongInput("Join", "an array", data)
		}
		if err := limit.Text(float64(len(items)) * float64(len(separator))); err != nil {
			return nil, err
		}
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = asText(item, warn)
		}
		joined := strings.Join(texts, separator)
		if len(items) > 0 && len(separator) > 1 {
			warn("Join leaves all but the last byte of a longer separator at the end")
			joined += separator[:len(separator)-1]
		}
		return joined, nil
	}
}

func convertString(conversion string) transform {
	switch conversion {
	case "ToUpper":
		return editText(strings.ToUpper)
	case "ToLower":
		return editText(strings.ToLower)
	case "ToBase64":
		return editText(func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) })
	case "FromBase64":
		return fromBase64
	case "ToJson":
		return func(data any, _ func(string)) (any, error) {
			encoded, err := json.Marshal(data)
			return string(encoded), err
		}
	case "ToSha1":
		return digest("%x", sha1.Sum) //nolint:gosec // As asked for.
	case "ToSha256":
		return digest("%x", sha256.Sum256)
	case "ToSha512":
		return digest("%x", sha512.Sum512)
	case "ToAdler32":
		return digest("%d", adler32.Checksum)
	}
	return failing(fmt.Errorf("string.convert: there is no conversion %q", conversion))
}

func fromBase64(data any, warn func(string)) (any, error) {
	decoded, err := base64.StdEncoding.DecodeString(asText(data, warn))
	if err != nil {
		return nil, errors.New("the value is not valid base64")
	}
	return string(decoded), nil
}

func digest[Sum any](verb string, sum func([]byte) Sum) transform {
	return func(data any, _ func(string)) (any, error) {
		content, err := textOrJSON(data)
		return fmt.Sprintf(verb, sum(content)), err
	}
}

func textOrJSON(data any) ([]byte, error) {
	if text, ok := data.(string); ok {
		return []byte(text), nil
	}
	return json.Marshal(data)
}
