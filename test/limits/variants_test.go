//go:build linux

package limits

import (
	"encoding/binary"
	"maps"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
)

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// variants are ways in which editors and shells save one text.
var variants = map[string]func(string) string{
	"CRLF":                crlf,
	"CR":                  func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"mixed line ends":     func(text string) string { return strings.Replace(text, "\n", "\r\n", 1) },
	"byte-order mark":     func(text string) string { return "\ufeff" + text },
	"PowerShell's UTF-16": func(text string) string { return inUTF16(binary.LittleEndian, "\ufeff"+crlf(text)) },
	"unmarked UTF-16":     func(text string) string { return inUTF16(binary.BigEndian, text) },
	"no final line break": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"trailing spaces":     func(text string) string { return strings.ReplaceAll(text, "\n", "  \n") },
	"doubled indent":      func(text string) string { return regexp.MustCompile(`(?m)^ +`).ReplaceAllString(text, "$0$0") },
	"indented whole":      func(text string) string { return regexp.MustCompile(`(?m)^.`).ReplaceAllString(text, "  $0") },
	"comment first":       func(text string) string { return "# é\n\n" + text },
}

const own = "apiVersion: fnpipe.dev/v1alpha1\n"

// Each file either decides something in the output or is decoded strictly, so one
// that is misread shows. Lists are in flow style, which stays valid at any indent.
var written = files{
	"pkg/Kptfile": "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: p\npipeline:\n  mutators: [\n" +
		"    {function: set-namespace, configPath: config.yaml},\n    {image: example.com/labeller:v1, configMap: {a: b}}]\n",
	"pkg/config.yaml": configMap("config") + "data:\n  namespace: shop\n",
	"pkg/a.yaml":      configMap("a") + "  namespace: old\ndata:\n  city: Zürich\n",
	"pkg/broken.yaml": "{\n",
	"pkg/.krmignore":  "other.yaml\nbroken.yaml\n",
	"pkg/fnpipe.lock": own + "kind: Lock\nfunctions:\n  - {function: set-namespace, version: v0.4.1}\n",
	"labeller.yaml": own + "kind: FunctionConfig\nmetadata:\n  name: l\nspec:\n  image: labeller\n  prefixes: [example.com]\n" +
		"  goExecutor:\n    id: set-labels\n    tags: [v1]\n",
	".config/fnpipe/settings.yaml": own + "kind: Settings\nprefer: newest\n",
	"trust.yaml":                   own + "kind: TrustPolicy\nrules:\n  - {source: example.com/, publicKey: key.pub}\n",

	"xr.yaml": xr + "spec:\n  city: Zürich\n",
	"xrd.yaml": "apiVersion: apiextensions.crossplane.io/v2\nkind: CompositeResourceDefinition\nmetadata:\n  name: xs.example.org\nspec:\n" +
		"  group: example.org\n  scope: Cluster\n  names: {kind: X, plural: xs}\n  versions: [{name: v1, served: true, referenceable: true, schema: {openAPIV3Schema:\n" +
		"    {type: object, properties: {spec: {type: object, properties: {city: {type: string}, size: {type: string, default: small}}}}}}}]\n",
	"functions.yaml": "apiVersion: pkg.crossplane.io/v1\nkind: Function\nmetadata:\n  name: patcher\nspec:\n" +
		"  package: xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:v0.8.2\n",
	"composition.yaml": "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata:\n  name: c\nspec:\n" +
		"  compositeTypeRef: {apiVersion: example.org/v1, kind: X}\n  mode: Pipeline\n  pipeline: [{step: s, functionRef: {name: patcher}, input:\n" +
		"    {apiVersion: pt.fn.crossplane.io/v1beta1, kind: Resources, resources: [{name: a, base: {apiVersion: example.org/v1, kind: Thing},\n" +
		"    patches: [{type: FromCompositeFieldPath, fromFieldPath: spec, toFieldPath: data}]}]}}]\n",
}

func TestVariantsReadAlike(t *testing.T) {
	const flags = " --offline --function-config labeller.yaml --trust-policy trust.yaml"
	const line = "fnpipe plan pkg" + flags + " && fnpipe render pkg" + flags +
		" && fnpipe compose xr.yaml composition.yaml functions.yaml --offline --xrd xrd.yaml"
	dir := folder(t, written)
	want, stderr, code := run(t, dir, line)
	rendered := contentsOf(t, dir)
	for _, part := range []string{"v0.4.1", "size: small", "city: Zürich", "namespace: shop"} {
		if code != 0 || !strings.Contains(want+rendered["pkg/a.yaml"], part) {
			t.Fatalf("the plain files do not give %q:\n%s%s", part, want, stderr)
		}
	}
	lineNumbers := regexp.MustCompile(`(STEP|Kptfile:\d+) *`)
	for name, saved := range variants {
		t.Run(name, func(t *testing.T) {
			contents := maps.Clone(written)
			for file, text := range contents {
				contents[file] = saved(text)
			}
			dir := folder(t, contents)
			if got, stderr, code := run(t, dir, line); code != 0 || lineNumbers.ReplaceAllString(got, "") != lineNumbers.ReplaceAllString(want, "") {
				t.Fatalf("got:\n%s%s\nwant:\n%s", got, stderr, want)
			}
			// New lines have no trailing spaces, and no way to choose between mixed line ends.
			if got := contentsOf(t, dir)["pkg/a.yaml"]; name != "trailing spaces" && name != "mixed line ends" && got != saved(rendered["pkg/a.yaml"]) {
				t.Errorf("a.yaml is written as %q", got)
			}
		})
	}
}
