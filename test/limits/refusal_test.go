//go:build linux

package limits

import (
	"fmt"
	"strings"
	"testing"
)

const (
	render  = "fnpipe render --offline"
	compose = "fnpipe compose --offline xr.yaml composition.yaml"
	xr      = "apiVersion: example.org/v1\nkind: X\nmetadata:\n  name: x\n"
)

// refusal is a command line that must fail, in a folder of files, with an error that holds want.
type refusal struct {
	name, line, want string
	files            files
}

func refuses(t *testing.T, refusals []refusal) {
	for _, r := range refusals {
		t.Run(r.name, func(t *testing.T) {
			dir := folder(t, r.files)
			_, stderr, code := run(t, dir, r.line)
			// Go exits with 2 when it is out of memory or stack.
			if code != 1 || !strings.Contains(stderr, r.want) || len(stderr) > 100_000 {
				t.Errorf("exit code %d, want 1 and a short error with %q:\n%.1000s", code, r.want, stderr)
			}
		})
	}
}

func composition(function, input string) string {
	return "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata:\n  name: c\nspec:\n" +
		"  compositeTypeRef: {apiVersion: example.org/v1, kind: X}\n  mode: Pipeline\n  pipeline:\n" +
		"  - step: only\n    functionRef: {name: " + function + "}\n    input: " + input + "\n"
}

// aliases returns keys that expand to ten to the power of levels values.
func aliases(levels int) string {
	text := "a0: &a0 x\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	return text
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

// The cap must be one that a program can hit, or the other tests show nothing.
func TestTheCapHolds(t *testing.T) {
	if _, stderr, code := run(t, t.TempDir(), "dd if=/dev/zero of=/dev/null count=1 bs=2100M"); code == 0 {
		t.Errorf("a buffer larger than the cap was granted: %s", stderr)
	}
}

func TestEveryReaderRefuses(t *testing.T) {
	t.Parallel()
	valid := files{
		"Kptfile": kptfile("{function: set-labels, configMap: {a: b}}"), "xr.yaml": xr,
		"composition.yaml": composition("function-auto-ready", "{}"),
	}
	// Each reads the file "bad".
	readers := map[string]string{
		"resource":       "mv bad bad.yaml && " + render,
		"Kptfile":        "mv bad Kptfile && " + render,
		"lock":           "mv bad fnpipe.lock && " + render,
		"config":         "fnpipe eval --offline -f set-labels --fn-config bad",
		"FunctionConfig": render + " --function-config bad",
		"stream":         "fnpipe sink out <bad",
		"XR":             "fnpipe compose --offline bad composition.yaml",
		"XR stream":      "fnpipe compose --offline - composition.yaml <bad",
		"Composition":    "fnpipe compose --offline xr.yaml bad",
		"XRD":            compose + " --xrd bad",
		"observed":       compose + " -o bad",
		"credentials":    compose + " --function-credentials bad",
		"context":        compose + " --context-files key=bad",
	}
	for _, input := range []struct{ name, text, want string }{
		{"aliases", configMap("a") + aliases(12), "past the limit of 64 MiB"},
		{"aliases in many documents", strings.Repeat("---\n"+configMap("a")+aliases(5), 1000), "past the limit of 64 MiB"},
		{"aliases of a long string", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 10_000) + "]", "past the limit of 64 MiB"},
		{"nesting", strings.Repeat("[", 1<<20), "more than 1000 levels"},
	} {
		valid["bad"] = input.text
		for reader, line := range readers {
			refuses(t, []refusal{{input.name + " as " + reader, line, input.want, valid}})
		}
	}
	delete(valid, "bad")
	for reader, line := range readers {
		if !strings.Contains(line, "<bad") { // a stream's size is known only once it is read
			refuses(t, []refusal{{"size as " + reader, "truncate -s 257M bad && " + line, "larger than the limit of 256 MiB", valid}})
		}
	}
}

func TestLargeInputIsRefused(t *testing.T) {
	t.Parallel()
	pkg := files{"Kptfile": kptfile()}
	xrs := files{"xr.yaml": xr, "composition.yaml": composition("function-auto-ready", "{}")}
	copies := func(count int, name string) string {
		return fmt.Sprintf("for i in $(seq %d); do ln %s $i.yaml; done && ", count, name)
	}
	dense := func(items int) string { return configMap("a") + "data: [" + strings.Repeat("a,", items) + "]\n" }
	exec := func(command string) files { return files{"Kptfile": kptfile("exec: " + command)} }
	refuses(t, []refusal{
		{"dense", "{ echo 'data: ['; yes a, | head -c 255M; } >a.yaml && " + render, "limit of 10000000 keys and values", pkg},
		{"dense with comments", "{ echo 'data: ['; yes 'a, #' | head -c 60M; } >a.yaml && " + render, "limit of 10000000 keys and values", pkg},
		{"dense files", copies(100, "one") + render, "limit of 10000000 keys and values", files{"Kptfile": kptfile(), "one": dense(1 << 20)}},
		{"dense files of XRs", copies(100, "one") + "fnpipe compose --offline . composition.yaml", "limit of 10000000 keys and values",
			files{"composition.yaml": xrs["composition.yaml"], "one": dense(1 << 20)}},
		{"aliases in many files", copies(100, "one") + render, "past the limit of 64 MiB", files{"Kptfile": kptfile(), "one": configMap("a") + aliases(5)}},
		{"nested keys", render, "past the limit of 64 MiB", files{"a.yaml": strings.Repeat("{", 999) + strings.Repeat("x", 1<<20) + strings.Repeat("}", 999)}},
		{"ignore rules", "yes a | head -c 2M >.krmignore && " + render, ".krmignore: larger than the limit of 1 MiB", pkg},
		{"documents", "yes -- --- | head -c 40M >a.yaml && " + render, "limit of 1000000 documents", pkg},
		{"package", copies(300, "one") + render, "together are larger than the limit of 256 MiB",
			files{"Kptfile": kptfile(), "one": configMap("a") + "data: " + strings.Repeat("x", 1<<20)}},
		{"endless stream", "fnpipe sink out </dev/zero", "stdin: larger than the limit of 256 MiB", nil},
		{"endless XRs", "fnpipe compose --offline - composition.yaml </dev/zero", "stdin: larger than the limit of 256 MiB", xrs},
		{"device", "fnpipe compose --offline /dev/zero composition.yaml", "/dev/zero: larger than the limit of 256 MiB", xrs},
		{"link to a device", "ln -s /dev/zero a.yaml && " + render, "leads outside the package", pkg},
		{"pipe in a package", "mkfifo a.yaml && " + render, "a.yaml: not a regular file", pkg},
		{"pipe as a package's lock", "mkfifo fnpipe.lock && " + render, "not a regular file", pkg},
		{"pipe as a Composition's lock", "mkfifo fnpipe.lock && " + compose, "not a regular file", xrs},
		{"pipe among observed resources", "mkdir o && mkfifo o/a.yaml && " + compose + " -o o", "not a regular file", xrs},
		{"pipe among FunctionConfigs", "mkdir c && mkfifo c/a.yaml && " + compose + " --function-config c", "not a regular file", xrs},
		{"endless output", render + " --allow-exec", "printed over 256 MiB", exec("cat /dev/zero")},
		{"aliases in output", render + " --allow-exec", "past the limit of 64 MiB", files{"Kptfile": kptfile("exec: cat out"), "out": aliases(12)}},
	})
}

func TestRunawayScriptsAreRefused(t *testing.T) {
	t.Parallel()
	const (
		big    = "big = 'x' * (1 << 20)\n"
		shared = "l = [1]\nfor i in range(60): l = [l, l]\n"
		text   = "limit of 64 MiB"
		items  = "limit of 10000000 items"
		parts  = "more than 10000000 parts"
	)
	var refusals []refusal
	for _, c := range [][3]string{
		{"repeats in one step", "x = [" + strings.Repeat("'x' * (1 << 29), ", 50) + "]", text},
		{"repeated list", "x = (1 << 29) * [0]", items},
		{"repeat in place", "x = {'a': [0]}\nx['a'] *= 1 << 29", items},
		{"doubled string", "x = 'x'\nwhile True: x += x", text},
		{"doubled list", "x = [0]\nwhile True: x = x + x", items},
		{"extended list", "x = [0]\nwhile True: x.extend(x)", items},
		{"squared integer", "x = 3\nwhile True: x *= x", "limit of 1048576 bits"},
		{"hoard", big + "x = []\nwhile True: x.append(big + 'y')", "limit of 1024 MiB of memory"},
		{"join", big + "big.join([big] * 100000)", text},
		{"replace", big + "big.replace('x', big)", text},
		{"replace by getattr", big + "getattr(big, 'replace')('x', big)", text},
		{"format", big + "('{0}' * 100000).format(big)", text},
		{"percent", big + "x = '%(a)s' * 100000\nx %= {'a': big}", text},
		{"separator", big + "print(sep = big, *range(100000))", text},
		{"split", "(',' * (60 << 20)).split(',')", items},
		{"split at spaces", "('a\\t' * (30 << 20)).split()", items},
		{"elements", "list(('x' * (60 << 20)).elems())", items},
		{"zip", "zip(*[range(1000000)] * 10000)", items},
		{"str of shared parts", shared + "str(l)", parts},
		{"percent of shared parts", shared + "'%s' % l", parts},
		{"JSON of shared parts", shared + "load('encoding/json.star', 'json')\njson.encode(l)", parts},
		{"JSON's depth", "load('encoding/json.star', 'json')\njson.decode('[' * 1900000)", "limit of 500 levels"},
		{"JSON's indent", big + "load('encoding/json.star', 'json')\njson.indent(str([0] * 100000), indent = big)", text},
		{"dense YAML", "load('encoding/yaml.star', 'yaml')\nyaml.loads('[' + 'a,' * (30 << 20) + ']')", "entries and items"},
		{"aliases", fmt.Sprintf("load('encoding/yaml.star', 'yaml')\nyaml.loads(%q)", aliases(12)), text},
		{"substitution", big + "load('re.star', 're')\nre.sub('x', big, 'x' * 100000)", text},
		{"groups", "load('re.star', 're')\nre.match('(x)' + '()' * 200, 'x' * 20000)", "matches and groups"},
		{"output", big + "ctx.resource_list['items'][0]['a'] = [big] * 100000", "or 512 MiB"},
		{"source", strings.Repeat("x = 1\n", 1<<19), "limit of 2 MiB"},
	} {
		refusals = append(refusals, refusal{c[0], render, c[2], files{"Kptfile": kptfile(starlarkStep(c[1]))}})
	}
	refuses(t, refusals)
}

func TestRunawayTemplatesAreRefused(t *testing.T) {
	t.Parallel()
	const (
		big    = `{{ $big := repeat 1000000 "x" }}`
		shared = `{{ $l := list 1 }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}`
		text   = "limit of 64 MiB"
		items  = "limit of 1000000 items"
		memory = "limit of 1024 MiB of memory"
	)
	var refusals []refusal
	for _, c := range [][3]string{
		{"doubled variable", `{{ $s := "x" }}{{ range 64 }}{{ $s = cat $s $s }}{{ end }}`, text},
		{"repeat", `{{ repeat 9000000000 "x" }}`, text},
		{"until", `{{ until 9000000000 }}`, items},
		{"indent", `{{ indent 9000000000 "x" }}`, text},
		{"widths", `{{ printf (repeat 10000 "%1000000d") ` + strings.Repeat("1 ", 10_000) + `}}`, text},
		{"width of each item", `{{ printf "%*d" 1000000 (until 10000) }}`, text},
		{"one argument many times", big + `{{ printf (repeat 10000 "%[1]s") $big }}`, text},
		{"many arguments", big + `{{ print ` + strings.Repeat("$big ", 10_000) + `}}`, text},
		{"hoard in a loop", big + `{{ $l := list }}{{ range 10000 }}{{ $l = append $l (repeat 8 $big) }}{{ end }}`, memory},
		{"hoard in one call", big + `{{ $l := list ` + strings.Repeat(`(repeat 60 $big) `, 100) + `}}`, memory},
		{"shared parts", shared + `{{ $l }}`, text},
		{"JSON of shared parts", shared + `{{ toJson $l }}`, text},
		{"copy of shared parts", shared + `{{ $_ := deepCopy $l }}`, text},
		{"key of shared parts", shared + `{{ $_ := dict $l 1 }}`, text},
		{"comparison of shared parts", shared + `{{ if eq $l $l }}{{ end }}`, text},
		{"depth", `{{ $l := list }}{{ range 100000 }}{{ $l = list $l }}{{ end }}{{ toYaml $l }}`, "2000 levels"},
		{"join", big + `{{ join $big (until 10000) }}`, text},
		{"wrap", big + `{{ wrapWith 1 $big $big }}`, text},
		{"substitution", big + `{{ regexReplaceAll "x" (repeat 10000 "x") $big }}`, text},
		{"split", big + `{{ $_ := split "" (repeat 60 $big) }}`, items},
		{"concat", `{{ $l := until 1000000 }}{{ concat ` + strings.Repeat("$l ", 1000) + `}}`, items},
		{"uniq", `{{ uniq (until 1000000) }}`, "limit of 20000 items"},
		{"dense JSON", `{{ $_ := fromJson (print "[" (repeat 20000000 "{},") "0]") }}`, "entries and items"},
		{"dense output", `a: [{{ repeat 30000000 "a," }}]`, "entries and items"},
		{"aliases in output", "{{ range 1000 }}---\n" + configMap("a") + aliases(5) + "{{ end }}", text},
		{"source", strings.Repeat("{{if 1}}", 1<<20), "limit of 2 MiB"},
	} {
		input := fmt.Sprintf("{apiVersion: gotemplating.fn.crossplane.io/v1beta1, kind: GoTemplate, source: Inline, inline: {template: %q}}", c[1])
		refusals = append(refusals, refusal{c[0], compose, c[2], files{"xr.yaml": xr, "composition.yaml": composition("function-go-templating", input)}})
	}
	refuses(t, refusals)
}

func TestRunawayBuiltinsAreRefused(t *testing.T) {
	t.Parallel()
	const (
		text    = "limit of 64 MiB"
		written = "writes more than the limit of 256 MiB"
	)
	big := strings.Repeat("x", 1<<20)
	step := func(function, config, resources string) files {
		return files{"Kptfile": kptfile("{function: " + function + ", configPath: config.yaml}"), "config.yaml": config, "resources.yaml": resources}
	}
	data := func(entries string) string { return configMap("config") + "data:\n" + entries }
	many := numbered(5000, "---\n"+configMap("c%d")+"data:\n  a: old # kpt-set: ${big}\n  b: %d\n")
	replacements := func(each string) string {
		return "apiVersion: fn.kpt.dev/v1alpha1\nkind: ApplyReplacements\nmetadata: {name: config}\nreplacements:\n" + numbered(60, each)
	}
	patch := func(fields string) files {
		return files{"xr.yaml": xr, "composition.yaml": composition("function-patch-and-transform",
			"{apiVersion: pt.fn.crossplane.io/v1beta1, kind: Resources, resources: [{name: a, base: {apiVersion: v1, kind: ConfigMap}, "+
				"patches: [{type: FromCompositeFieldPath, fromFieldPath: metadata.name, "+fields+"}]}]}")}
	}
	transforms := func(each string) files {
		return patch("toFieldPath: data, transforms: [" + strings.Repeat(each+",", 100) + "]")
	}
	refuses(t, []refusal{
		{"setters that name each other", render, text,
			step("apply-setters", data(numbered(60, "  s%d: ${s%[2]d}${s%[2]d}\n")), configMap("a")+"data: x # kpt-set: ${s0}\n")},
		{"a long setter in many fields", render, written, step("apply-setters", data("  big: "+big), many)},
		{"a group many times", render, text,
			step("search-replace", data("  by-value-regex: ^(x+)\n  put-value: "+strings.Repeat("${1}", 10_000)), configMap("a")+"data: "+big)},
		{"a long value in many fields", render, written, step("search-replace", data("  by-value: old\n  put-value: "+big), many)},
		{"a long annotation", render, written, step("set-annotations", data("  a: "+big), many)},
		{"a long label", render, written, step("set-labels", data("  a: "+big), many)},
		{"a long namespace", render, written, step("set-namespace", data("  namespace: "+big), many)},
		{"a long prefix", render, written, step("ensure-name-substring", data("  prepend: "+big), many)},
		{"a long tag", render, written, step("set-image", data("  name: a\n  newTag: "+big), many)},
		{"a mapping copied into itself", render, written, step("apply-replacements",
			replacements("- {source: {name: a, fieldPath: data}, targets: [{select: {name: a}, fieldPaths: [data.k%d-%d], options: {create: true}}]}\n"),
			configMap("a")+"data: {a: b}\n")},
		{"a string joined to itself", render, written, step("apply-replacements",
			replacements("- {source: {name: a, fieldPath: data}, targets: [{select: {name: a}, fieldPaths: [data], options: {delimiter: /, index: -1}}]} # %d %d\n"),
			configMap("a")+"data: x\n")},
		{"formats", compose, text, transforms("{type: string, string: {type: Format, fmt: '" + strings.Repeat("%[1]s", 100) + "'}}")},
		{"replacements", compose, text, transforms("{type: string, string: {type: Replace, replace: {search: x, replace: " + big[:1000] + "}}}")},
		{"encodings", compose, text, transforms("{type: string, string: {type: Convert, convert: ToBase64}}")},
		{"a long path", compose, "limit of 1000 parts", patch("toFieldPath: 'a" + strings.Repeat("[1024]", 100_000) + "'")},
	})
}
