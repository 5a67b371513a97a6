package gotemplating

import (
	"strconv"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

const (
	composed = "desired.resources.a"
	header   = "kind: A\nmetadata: {annotations: {" + nameAnnotation + ": a}}\n"
	request  = `
meta: {tag: t, capabilities: [CAPABILITY_CREDENTIALS]}
observed:
  composite: {resource: {apiVersion: x/v1, kind: XR, spec: {big: 12345678, half: 1.5, huge: 1234567890123456789}}}
  resources:
    db:
      resource: {kind: DB, status: {conditions: [{type: Ready, status: 'True', reason: Up, lastTransitionTime: '2024-01-01T02:00:00+02:00'}]}}
      connectionDetails: {user: YWJj}
    a.b: {resource: {kind: Dotted}}
    '0': {resource: {kind: Zero}}
desired: {resources: {old: {resource: {kind: Old}, ready: READY_TRUE}}}
context: {apiextensions.crossplane.io/extra-resources: {earlier: {items: [{resource: {kind: Earlier}}]}}}
extraResources: {extra: {items: [{resource: {kind: Extra}}]}, none: {}}
requiredResources: {required: {items: [{resource: {kind: Required}}]}}
requiredSchemas: {s: {openapiV3: {type: object}}}
credentials: {api: {credentialData: {data: {token: aHVudGVyMg==}}}}
`
)

func inline(template string) string {
	return "source: Inline\ninline: {template: " + strconv.Quote(template) + "}\n"
}

func TestExpressions(t *testing.T) {
	local := time.Local
	time.Local = time.FixedZone("far east", 11*60*60)
	t.Cleanup(func() { time.Local = local })

	const ready = `getResourceCondition "Ready" .observed.resources.db`
	tests := []struct {
		expression, want, fatal string
		from, before            builtin.Release
	}{
		{expression: `.observed.composite.resource.spec | values | sortAlpha`, want: `["1.5", "12345678", "1234567890123456800"]`},
		{expression: `kindOf .observed.composite.resource.spec.big`, want: "int64"},
		{expression: `list .desired.resources.old.ready .observed.resources.db.connectionDetails.user .input.source`, want: "[READY_TRUE, YWJj, Inline]"},
		{expression: `keys . | sortAlpha | join " "`, want: "context desired input meta observed", before: "v0.5.0"},
		{expression: `list .extraResources.none .credentials`, want: "[{}, null]", from: "v0.5.0", before: "v0.9.0"},
		{expression: `.credentials.api.credentialData.data.token | b64dec`, want: "hunter2", from: "v0.9.0"},
		{expression: `list .meta .requiredResources`, want: "[{tag: t}, null]", before: "v0.12.0"},
		{expression: `list .meta.capabilities .requiredSchemas.s`, want: "[[CAPABILITY_CREDENTIALS], {openapiV3: {type: object}}]", from: "v0.12.0"},

		{expression: `dict "a" (list 1) "b" "on" | toYaml`, want: `"a:\n    - 1\nb: \"on\"\n"`},
		{expression: `fromYaml "{a: on, b: [1]}"`, want: "{a: 'on', b: [1]}"},
		{expression: `randomChoice "only"`, want: "only"},
		{expression: `randomChoice`, fatal: "nothing to choose"},
		{expression: `setResourceNameAnnotation "n"`, want: "'" + nameAnnotation + ": n'"},
		{expression: `include "twice" "ab" | upper`, want: "ABAB"},
		{expression: `include "absent" .`, fatal: `no template "absent"`},
		{expression: `fail "not offered"`, fatal: "not offered"},
		{expression: `sha512sum "" | trunc 4`, want: "cf83", from: "v0.6.0"},
		{expression: `sha512sum ""`, fatal: "not defined", before: "v0.6.0"},

		{expression: ready, want: "{type: Ready, status: 'True', reason: Up, lastTransitionTime: '2024-01-01T00:00:00Z'}"},
		{expression: `eq (` + ready + `).Status "True"`, want: "true"},
		{expression: `(` + ready + `).Status | lower`, fatal: "wrong type"},
		{expression: ready + ` | toYaml | fromYaml | keys | len`, want: "5", before: "v0.9.0"},
		{expression: ready + ` | toYaml`, from: "v0.9.0", want: `"type: Ready\nstatus: \"True\"\nlasttransitiontime: \"2024-01-01T00:00:00Z\"\nreason: Up\nmessage: \"\"\nobservedgeneration: 0\n"`},
		{expression: `getResourceCondition "Ready" .observed.resources.absent`, want: "{type: Ready, status: Unknown, reason: '', lastTransitionTime: null}"},
		{expression: `(` + ready + `.resource).Status`, want: "Unknown", before: "v0.11.0"},
		{expression: `(` + ready + `.resource).Status`, want: "'True'", from: "v0.11.0"},

		{expression: `getCompositeResource .`, fatal: "not defined", before: "v0.5.0"},
		{expression: `list (set (getCompositeResource .) "kind" "Copy").kind .observed.composite.resource.kind`, want: "[Copy, XR]", from: "v0.5.0"},
		{expression: `list (getComposedResource . "db").kind (getComposedResource . "absent") (getComposedResource . "a.b")`, want: "[DB, null, null]", from: "v0.5.0", before: "v0.9.0"},
		{expression: `list (getComposedResource . "a.b") (getComposedResource . "0")`, want: "[{kind: Dotted}, null]", from: "v0.9.0"},
		{expression: `getComposedConnectionDetails . "db"`, want: "{user: YWJj}", from: "v0.12.2"},
		{expression: `getComposedConnectionDetails . "db"`, fatal: "not defined", before: "v0.12.2"},
		{expression: `list (getExtraResources . "extra") (getExtraResources . "none")`, want: "[[{resource: {kind: Extra}}], null]", from: "v0.11.0"},
		{expression: `getExtraResources . "required"`, want: "[{resource: {kind: Required}}]", from: "v0.12.0"},
		{expression: `getExtraResourcesFromContext . "earlier"`, want: "[{resource: {kind: Earlier}}]", from: "v0.12.0"},
		{expression: `list ((getCredentialData . "api").token | toString) (getCredentialData . "absent")`, want: "[hunter2, null]", from: "v0.11.0"},
		{expression: `getCredentialData (set . "mine" 1) "api"`, want: "null", from: "v0.11.0"},

		{expression: `list (env "PATH") (expandenv "a${PATH}b")`, want: "['', ab]", before: "v0.5.0"},
		{expression: `env "PATH"`, fatal: "not defined", from: "v0.5.0"},
		{expression: `getHostByName "localhost"`, fatal: "no network"},
		{
			expression: `list (date "15" 0) (htmlDate 80000) (dateInZone "15" 0 "Local") (toDate "2006" "1970" | unixEpoch) (now.Format "Z07")`,
			want:       "['00', '1970-01-01', '00', '0', Z]",
		},
	}
	var cases []xfntest.Case
	for _, test := range tests {
		c := xfntest.Case{
			Name: test.expression, From: test.from, Before: test.before, Fatal: test.fatal, Request: request,
			Input: inline(`{{ define "twice" }}{{ . }}{{ . }}{{ end }}` + header + "v: {{ " + test.expression + " | toJson }}"),
		}
		if test.fatal == "" {
			c.Want = xfntest.Want{composed + ".resource.v": test.want}
		}
		cases = append(cases, c)
	}
	xfntest.Run(t, Definition, cases)
}

func TestInputs(t *testing.T) {
	v := func(want string) xfntest.Want { return xfntest.Want{composed + ".resource.v": want} }
	fromEnvironment := "{source: Environment, environment: {key: t}}"
	withTTL := func(ttl string) string {
		return "observed: {composite: {resource: {metadata: {annotations: {" + ttlAnnotation + ": " + ttl + "}}}}}"
	}
	xfntest.Run(t, Definition, []xfntest.Case{
		{Name: "delims", Input: inline(header+"v: '[[ 1 ]]{{ 2 }}'") + "delims: {left: '[[', right: ']]'}", Want: v("'1{{ 2 }}'")},
		{Name: "one delimiter is ignored", Input: inline(header+"v: '[[ 1 ]]{{ 2 }}'") + "delims: {left: '[['}", Want: v("'[[ 1 ]]2'")},
		{
			Name: "templates", From: "v0.12.0", Want: v("1"),
			Input: `{source: Inline, inline: {templates: ["{{ $v := 1 }}", ` + strconv.Quote(header+"v: {{ $v }}") + "]}}",
		},
		{Name: "options", From: "v0.12.0", Input: inline("{{ .nope }}") + "options: [missingkey=error]", Fatal: `no entry for key "nope"`},
		{
			Name: "options reach includes", From: "v0.12.0", Fatal: `no entry for key "nope"`,
			Input: inline(`{{ define "t" }}{{ .nope }}{{ end }}{{ include "t" . }}`) + "options: [missingkey=error]",
		},
		{Name: "unknown option", From: "v0.12.0", Input: inline("x") + "options: [strict]", Fatal: `"strict" is not one of`},
		{Name: "options too new", From: "v0.5.0", Before: "v0.12.0", Input: inline("x") + "options: []", Fatal: "needs release v0.12.0"},
		{Name: "options ignored", Before: "v0.5.0", Input: inline(header+"v: 1") + "options: []", Want: v("1"), Warnings: []string{"ignores the input field options"}},
		{
			Name: "environment", From: "v0.11.0", Input: fromEnvironment, Want: v("2"),
			Request: "context: {apiextensions.crossplane.io/environment: {t: " + strconv.Quote(header+"v: {{ add1 1 }}") + "}}",
		},
		{Name: "environment without the key", From: "v0.11.0", Input: fromEnvironment, Fatal: `under the key "t"`},
		{Name: "environment too new", Before: "v0.11.0", Input: "source: Environment", Fatal: "needs release v0.11.0"},
		{Name: "file system", Input: "{source: FileSystem, fileSystem: {dirPath: /templates}}", Fatal: "run the image"},
		{Name: "no source", Fatal: "source must be"},
		{Name: "no template", Input: "source: Inline", Fatal: "inline.template is required"},
		{Name: "bad template", Input: inline("\n{{ end }}"), Fatal: "inline.template:2: unexpected"},
		{Name: "only definitions", Input: inline(`{{ define "t" }}{{ end }}`), Want: xfntest.Want{"desired": "{composite: {resource: {}}}"}},
		{Name: "ttl", From: "v0.12.2", Input: inline(header) + "ttl: 5m", Want: xfntest.Want{"meta.ttl": "300s"}},
		{Name: "ttl annotation", From: "v0.12.2", Input: inline(header) + "ttl: 5m", Request: withTTL("2s"), Want: xfntest.Want{"meta.ttl": "2s"}},
		{Name: "ttl annotation", Before: "v0.12.2", Input: inline(header), Request: withTTL("2s"), Want: xfntest.Want{"meta.ttl": "60s"}},
		{Name: "bad ttl annotation", From: "v0.12.2", Input: inline(header), Request: withTTL("soon"), Want: xfntest.Want{"meta.ttl": "0s"}, Warnings: []string{"counts as zero"}},
	})
}
