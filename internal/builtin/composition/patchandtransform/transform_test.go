package patchandtransform

import (
	"fmt"
	"testing"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

func TestTransforms(t *testing.T) {
	str := func(fields string) string { return "{type: string, string: {" + fields + "}}" }
	conv := func(fields string) string { return "{type: convert, convert: {toType: " + fields + "}}" }
	const patterns = "patterns: [{type: literal, literal: a, result: 1}, {type: regexp, regexp: '^b', result: {x: y}}]"
	tests := []struct {
		in, transforms, want string
		warning, fatal       string
		from, before         builtin.Release
	}{
		{in: "1.5", transforms: "{type: math, math: {type: Multiply, multiply: 3}}", want: "4.5"},
		{in: "2", transforms: conv("int") + ", {type: math, math: {type: Multiply, multiply: 3}}, " + str("type: Format, fmt: '%d'"), want: "'6'"},
		{in: "2", transforms: "{type: math, math: {multiply: 3}}", want: "6", before: "v0.2.0"},
		{in: "2", transforms: "{type: math, math: {multiply: 3}}", fatal: "transforms[0].math needs the type", from: "v0.2.0"},
		{in: "2", transforms: "{type: math, math: {type: Multiply, multiply: 1.5}}", fatal: "multiply must be a 64-bit integer"},
		{in: "1", transforms: "{type: math, math: {type: ClampMin, clampMin: 3}}, " + str("type: Format, fmt: '%d'"), want: "'3'"},
		{in: "11", transforms: "{type: math, math: {type: ClampMax, clampMax: 10}}", want: "10"},
		{in: "10.5", transforms: "{type: math, math: {type: ClampMax, clampMax: 10}}", want: "10.5"},
		{in: "a", transforms: "{type: math, math: {type: ClampMax, clampMax: 10}}", fatal: "needs a number, not a string", from: "v0.3.0"},

		{in: "a", transforms: "{type: map, map: {a: [1], b: 2}}", want: "[1]"},
		{in: "c", transforms: "{type: map, map: {a: 1}}", fatal: `no value for "c"`, from: "v0.3.0"},
		{in: "a", transforms: "{type: map, map: {a: null}}", fatal: `no value for "a"`, from: "v0.3.0"},
		{in: "true", transforms: "{type: map, map: {'true': 1}}", fatal: "needs a string, not a boolean", from: "v0.3.0"},
		{in: "a", transforms: "{type: map, map: {}}", fatal: "at least one pair"},
		{in: "a", transforms: "{type: map}", fatal: "transforms[0].map is required"},
		{in: "a", transforms: "{type: maps}", fatal: `not "maps"`},

		{in: "a", transforms: "{type: match, match: {" + patterns + "}}", want: "1"},
		{in: "bc", transforms: "{type: match, match: {" + patterns + "}}", want: "{x: y}"},
		{in: "c", transforms: "{type: match, match: {" + patterns + "}}", want: "null"},
		{in: "c", transforms: "{type: match, match: {fallbackValue: z, " + patterns + "}}", want: "z"},
		{in: "c", transforms: "{type: match, match: {fallbackTo: Input, " + patterns + "}}", want: "c"},
		{in: "a", transforms: "{type: match, match: {fallbackTo: Input, fallbackValue: z, " + patterns + "}}", want: "1"},
		{in: "c", transforms: "{type: match, match: {fallbackTo: Input, fallbackValue: z, " + patterns + "}}", fatal: "both", from: "v0.3.0"},
		{in: "a", transforms: "{type: match, match: {patterns: [{literal: a, result: 1}]}}", fatal: "needs the type", from: "v0.3.0"},
		{in: "a", transforms: "{type: match, match: {patterns: [{type: regexp, regexp: '('}]}}", fatal: "patterns[0].regexp"},
		{in: "a", transforms: "{type: match, match: {fallbackValue: z}}", fatal: "at least one"},

		{in: "a", transforms: str("type: Format, fmt: 'x-%s'"), want: "x-a"},
		{in: "7", transforms: str("type: Format, fmt: '%d'"), want: "'%!d(float64=7)'", warning: "%!d(float64=...)"},
		{in: "12345678", transforms: str("type: Format, fmt: '%v'"), want: "'1.2345678e+07'", warning: "exponent"},
		{in: "12345678", transforms: str("type: Format, fmt: '%.0f'"), want: "'12345678'"},
		{in: "a", transforms: str("fmt: '%s'"), fatal: "string.type is required", from: "v0.2.0"},
		{in: "a", transforms: str("fmt: '%s'"), want: xfntest.Absent, warning: "string.type is required", before: "v0.2.0"},
		{in: "a-b-a", transforms: str("type: TrimPrefix, trim: a"), want: "-b-a"},
		{in: "a-b-a", transforms: str("type: TrimSuffix, trim: a"), want: "a-b-"},
		{in: "ab12", transforms: str(`type: Regexp, regexp: {match: '([a-z])(\d)'}`), want: "b1"},
		{in: "ab12", transforms: str(`type: Regexp, regexp: {match: '([a-z])(\d)', group: 2}`), want: "'1'"},
		{in: "ab", transforms: str(`type: Regexp, regexp: {match: a, group: -1}`), fatal: "no match for group -1", from: "v0.3.0"},
		{in: "[a, 1, true]", transforms: str("type: Join, join: {separator: ','}"), want: "'a,1,true'", from: "v0.7.0"},
		{in: "[a, b]", transforms: str("type: Join, join: {separator: ', '}"), want: "'a, b,'", warning: "separator", from: "v0.7.0"},
		{in: "[]", transforms: str("type: Join, join: {separator: ', '}"), want: "''", from: "v0.7.0"},
		{in: "[]", transforms: str("type: Join, join: {separator: ','}"), fatal: "needs release v0.7.0", from: "v0.4.0", before: "v0.7.0"},
		{in: "a.b.c", transforms: str("type: Replace, replace: {search: ., replace: ''}"), want: "abc", from: "v0.7.0"},
		{in: "a", transforms: str("type: Replace, replace: {search: ''}"), fatal: "replace.search is required", from: "v0.7.0"},
		{in: "aB", transforms: str("type: Convert, convert: ToUpper"), want: "AB"},
		{in: "aB", transforms: str("type: Convert, convert: ToLower"), want: "ab"},
		{in: "abc", transforms: str("type: Convert, convert: ToBase64"), want: "YWJj"},
		{in: "YWJj", transforms: str("type: Convert, convert: FromBase64"), want: "abc"},
		{in: "//8=", transforms: str("type: Convert, convert: FromBase64"), want: `"\uFFFD\uFFFD"`},
		{in: "'?'", transforms: str("type: Convert, convert: FromBase64"), fatal: "not valid base64", from: "v0.3.0"},
		{in: "{b: '<', a: 12345678}", transforms: str("type: Convert, convert: ToJson"), want: `'{"a":12345678,"b":"\u003c"}'`},
		{in: "abc", transforms: str("type: Convert, convert: ToSha1"), want: "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{in: "abc", transforms: str("type: Convert, convert: ToSha256"), want: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{in: "abc", transforms: str("type: Convert, convert: ToSha512") + "," + str("type: Format, fmt: '%.16s'"), want: "ddaf35a193617aba"},
		{in: "[]", transforms: str("type: Convert, convert: ToAdler32"), want: "'18153657'"},

		{in: "'12'", transforms: conv("int"), want: "12"},
		{in: "'1.5'", transforms: conv("float64"), want: "1.5"},
		{in: "'T'", transforms: conv("bool"), want: "true"},
		{in: "1Gi", transforms: conv("float64, format: quantity"), want: "1073741824"},
		{in: "250m", transforms: conv("float64, format: quantity"), want: "0.25"},
		{in: `'{"a": 1}'`, transforms: conv("object, format: json"), want: "{a: 1}"},
		{in: "'[1]'", transforms: conv("array, format: json"), want: "[1]"},
		{in: "12345678", transforms: conv("string"), want: "'12345678'"},
		{in: "2.9", transforms: conv("int64") + "," + conv("string"), want: "'2'"},
		{in: "2", transforms: conv("bool"), want: "false"},
		{in: "true", transforms: conv("float64"), want: "1"},
		{in: "a", transforms: conv("string, format: json"), want: "a"},
		{in: "NaN", transforms: conv("float64"), fatal: "cannot hold", from: "v0.3.0"},
		{in: "1Gi", transforms: conv("int64, format: quantity"), fatal: "cannot convert a string to int64", from: "v0.3.0"},
		{in: "{}", transforms: conv("object"), fatal: "not an object", from: "v0.3.0"},
		{in: "a", transforms: conv("list"), fatal: "convert.toType"},
	}
	var cases []xfntest.Case
	for _, test := range tests {
		c := xfntest.Case{
			Name: test.in + " " + test.transforms, From: test.from, Before: test.before, Fatal: test.fatal,
			Input:   patching("{}", fmt.Sprintf("{fromFieldPath: spec.v, transforms: [%s]}", test.transforms)),
			Request: composite("{v: " + test.in + "}"),
		}
		if test.fatal == "" {
			c.Want = xfntest.Want{spec + ".v": test.want}
		}
		if test.warning != "" {
			c.Warnings = []string{test.warning}
		}
		cases = append(cases, c)
	}
	xfntest.Run(t, Definition, cases)
}
