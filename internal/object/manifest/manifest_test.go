package manifest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/yaml"
)

var (
	words = []string{
		"a", "B", "on", "y", "null", "~", "1", "007", "1e3", "0x1f", "1:30", "2024-01-01", "a10", "a9", " ", "  ", "\n", "\t", ": ", " #", "- ",
		"'", `"`, `\`, "<<", "<b>&", "é", "日本", "🙂", "---", "{", strings.Repeat("long words ", 9),
	}
	numbers = []float64{0, math.Copysign(0, -1), 7, -3, 0.1, 1e-7, 12345678, 1234567.5, 1 << 53, 1 << 62, 1 << 63, 1e19, 1e20, 1e21, -1e19, math.MaxFloat64}
)

func randomText(r *rand.Rand) (text string) {
	for range r.IntN(4) {
		text += words[r.IntN(len(words))]
	}
	return text
}

func randomObject(r *rand.Rand, depth int) map[string]any {
	fields := map[string]any{}
	for range r.IntN(5) {
		// The encoder's natural order is not transitive among keys that mix digits and letters.
		fields[strings.Map(withoutDigits, randomText(r))] = randomValue(r, depth)
	}
	return fields
}

func withoutDigits(c rune) rune {
	if '0' <= c && c <= '9' {
		return -1
	}
	return c
}

func randomValue(r *rand.Rand, depth int) any {
	switch choice := r.IntN(7); {
	case choice == 0 && depth > 0:
		return randomObject(r, depth-1)
	case choice == 1 && depth > 0:
		return []any{randomValue(r, depth-1), randomValue(r, depth-1)}[:r.IntN(3)]
	case choice == 2:
		return numbers[r.IntN(len(numbers))]
	case choice == 3:
		return []any{nil, true, false, map[string]any{"a10": 1.0, "a9": 2.0, "1": 3.0}}[r.IntN(4)]
	default:
		return randomText(r)
	}
}

func TestMarshalMatchesKubernetes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		data := randomObject(r, 3)
		o, err := structpb.NewStruct(data)
		if err != nil {
			t.Fatal(err)
		}
		want, err := yaml.Marshal(data)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Marshal(o); err != nil || string(got) != string(want) {
			t.Fatalf("error %v, got\n%s\nwant\n%s", err, got, want)
		}
	}
}

func TestMarshalRefusesWhatJSONCannotHold(t *testing.T) {
	if text, err := Marshal(&structpb.Struct{Fields: map[string]*structpb.Value{"a": structpb.NewNumberValue(math.NaN())}}); err == nil {
		t.Errorf("got %s", text)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"a: on\nb: 'on'\nc: 010\nd: 2024-01-01\n": `f:1 {"a":true,"b":"on","c":8,"d":"2024-01-01"}`,
		"y: 1\n'n': 2\n": `f:1 {"n":2,"true":1}`,
		"---\n# none\n---\na: 1\n...\n--- {b: 2}\n---\n":     `f:4 {"a":1}f:6 {"b":2}`,
		"base: &b {a: 1}\nmore: {<<: *b, c: 2}\n":            `f:1 {"base":{"a":1},"more":{"a":1,"c":2}}`,
		"apiVersion: v1\nkind: List\nitems:\n- a: 1\n- b: 2": `f:4 {"a":1}f:5 {"b":2}`,
		"\xff\xfea\x00:\x00 \x001\x00":                       `f:1 {"a":1}`,
		"\ufeffa: |\r\n  x\r\n":                              `f:1 {"a":"x\n"}`,
		"- a\n":                                              "f:1: want a Kubernetes object, found a list",
		"kind: A\nkind: B\n":                                 `f:1: "kind" is given twice; put a line "---" between two objects`,
		"a: .inf\n":                                          "f:1: in the document that starts here: JSON cannot hold the number +Inf",
	} {
		documents, err := Parse("f", []byte(text))
		got := ""
		for _, d := range documents {
			encoded, _ := json.Marshal(d.Object.AsMap())
			got += d.Position() + " " + string(encoded)
		}
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestParseValueRefusesWhatFollowsTheValue(t *testing.T) {
	for _, text := range []string{`"x",e="y"`, `{"a": 1} {"b": 2}`, "a: 1\n---\nb: 2\n"} {
		if value, err := ParseValue([]byte(text)); err == nil {
			t.Errorf("%q was read as %v", text, value)
		}
	}
}

func TestScalarsMeanWhatTheyMeanToKubernetes(t *testing.T) {
	scalars := strings.Split(`on|"on"|N|Off|yES|TRUE|~|null|010|089|0x1F|0o17|0b11|-0b11|1_000|+1|1.0|1.|.5|1e3|1e|1_0.5|1:30|2024-01-01|2024-01-01T10:00:00Z|`+
		`9223372036854775808|.inf|-.inf|.nan|!!str on|!!str 1|!!int "3"|!!float 3|!!bool "yes"|!!binary aGk=|!!binary /w==|!!binary ?|=|!own 1`, "|")
	texts := []string{"a: &a {x: 1, z: 1}\nb: {x: 2, <<: *a, z: 2}", "a: {x: 1}\na: {z: 2}", "&k on: 1\nb: *k", "# none"}
	for _, scalar := range scalars {
		texts = append(texts, "a: "+scalar, "- "+scalar+": a")
	}
	for _, text := range texts {
		want := &structpb.Value{}
		encoded, wantErr := yaml.YAMLToJSON([]byte(text))
		if wantErr == nil {
			wantErr = want.UnmarshalJSON(encoded)
		}
		if got, err := ParseValue([]byte(text)); (err != nil) != (wantErr != nil) || err == nil && !proto.Equal(got, want) {
			t.Errorf("%q gives %v, %v; want %s, %v", text, got.AsInterface(), err, encoded, wantErr)
		}
	}
}
