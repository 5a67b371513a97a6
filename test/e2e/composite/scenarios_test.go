package composite

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	objects "github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// The scenarios run against the cluster in memory and, with the tag e2e, against the
// controller. Both must come to rest in the same state after every move.

const thingDefinition = `
apiVersion: fnpipe.dev/v1alpha1
kind: CompositeResourceDefinition
metadata: {name: things.$GROUP}
spec:
  group: $GROUP
  names: {kind: Thing, plural: things}
  scope: %s
  connectionSecretKeys: [password, user]
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: {type: object, properties: {value: {type: string}}}`

// scenarioComposition makes what the XR's spec.make lists, and takes its status and a connection detail from the spec.
const scenarioComposition = `
apiVersion: fnpipe.dev/v1alpha1
kind: Composition
metadata: {name: $GROUP}
spec:
  compositeTypeRef: {apiVersion: $GROUP/v1, kind: Thing}
  resourceRemoval: %s
  pipeline:
  - step: template
    functionRef: {name: function-go-templating}
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      kind: GoTemplate
      source: Inline
      inline:
        template: |
          {{ $spec := .observed.composite.resource.spec }}
          {{ $found := getExtraResources . "c" }}
          ---
          {apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1, kind: ExtraResources, requirements: {c: {apiVersion: v1, kind: ConfigMap, namespace: $NAME, matchName: c} } }
          {{ range $spec.make }}{{ if and (or (not .needsC) $found) (or (not .optional) $spec.enabled) }}
          ---
          apiVersion: v1
          kind: {{ .kind | default "ConfigMap" }}
          metadata:
            name: {{ .name | default .as }}
            namespace: "{{ .namespace | default "" }}"
            annotations: { {{ setResourceNameAnnotation .as }}, gotemplating.fn.crossplane.io/ready: "True" }
          data: {{ .data | default dict | toJson }}
          {{ end }}{{ end }}
          {{ with $spec.status }}
          ---
          {apiVersion: $GROUP/v1, kind: Thing, status: {{ toJson . }} }
          {{ end }}
          {{ with $spec.password }}
          ---
          {apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1, kind: CompositeConnectionDetails, data: {password: {{ b64enc . }} } }
          {{ end }}
          {{ if $spec.fail }}{{ fail "out of cheese" }}{{ end }}`

// move is a user's change, and the state that follows from it.
type move struct {
	// Each is "KIND NAME". merge has fields after that, for an object that is made if need be.
	merge, remove string
	// approve names the resource whose deletion is approved, or is "Composition" to approve as the XR's condition says.
	approve string
	// revise is a text of the Composition, and what replaces it.
	revise [2]string
	// want has a line for the XR, and one for each other object. "*" stands for any text within a line.
	want []string
}

const healthy = "Responsive Synced Ready"

var scenarios = map[string]struct {
	scope, removal string
	moves          []move
}{
	"resources come, change and go": {moves: []move{
		{merge: `Thing x {spec: {make: [{as: a, data: {k: "1", gone: soon}}, {as: b}], status: {value: set, undeclared: pruned}}}`, want: []string{
			"refs a=ConfigMap/a b=ConfigMap/b; value=set; " + healthy, "ConfigMap a of x as a: gone=soon k=1", "ConfigMap b of x as b:"}},
		{merge: `ConfigMap a {data: {k: drifted, theirs: kept}}`, want: []string{
			"refs a=ConfigMap/a b=ConfigMap/b; value=set; " + healthy, "ConfigMap a of x as a: gone=soon k=1 theirs=kept", "ConfigMap b of x as b:"}},
		{merge: `Thing x {spec: {make: [{as: a, data: {k: "2"}}]}}`, want: []string{
			"refs a=ConfigMap/a; value=set; " + healthy, "ConfigMap a of x as a: k=2 theirs=kept"}},
		{remove: "Thing x", want: []string{"gone"}},
	}},
	"an invitation adopts an object, a new name in the pipeline keeps it, and a new kind replaces it": {moves: []move{
		{merge: `ConfigMap a {data: {mark: first}}`, want: []string{"gone", "ConfigMap a: mark=first"}},
		{merge: `Thing x {spec: {make: [{as: one, name: a}]}}`, want: []string{
			"refs; ; Responsive !Synced(*already exists*fnpipe.dev/adopt=Thing/x) !Ready(Not created: *)", "ConfigMap a: mark=first"}},
		{merge: `ConfigMap a {metadata: {annotations: {fnpipe.dev/adopt: Thing/x}}}`, want: []string{"refs one=ConfigMap/a; ; " + healthy, "ConfigMap a of x as one: mark=first"}},
		{merge: `Thing x {spec: {make: [{as: two, name: a}]}}`, want: []string{"refs two=ConfigMap/a; ; " + healthy, "ConfigMap a of x as two: mark=first"}},
		{merge: `Thing x {spec: {make: [{as: two, name: a, kind: Secret}]}}`, want: []string{"refs two=Secret/a; ; " + healthy, "Secret a of x as two:"}},
	}},
	"deletions are held": {removal: "RequireApproval", moves: []move{
		{merge: `Thing x {spec: {make: [{as: a}, {as: b}]}}`, want: []string{"refs a=ConfigMap/a b=ConfigMap/b; ; " + healthy, "ConfigMap a *", "ConfigMap b *"}},
		{merge: `Thing x {spec: {make: []}}`, want: []string{
			"refs a=ConfigMap/a b=ConfigMap/b; ; " + healthy + " DeletionsHeld(No longer desired: ConfigMap */a, ConfigMap */b. *)", "ConfigMap a *", "ConfigMap b *"}},
		{approve: "ConfigMap a", want: []string{"refs b=ConfigMap/b; ; " + healthy + " DeletionsHeld(No longer desired: ConfigMap */b. *)", "ConfigMap b *"}},
		{merge: `Thing x {spec: {make: [{as: b}]}}`, want: []string{"refs b=ConfigMap/b; ; " + healthy, "ConfigMap b *"}},
	}},
	"a typo in the Composition deletes nothing until it is approved": {moves: []move{
		{merge: `Thing x {spec: {enabled: true, make: [{as: a, optional: true}, {as: b}]}}`, want: []string{"refs a=ConfigMap/a b=ConfigMap/b; ; " + healthy, "ConfigMap a *", "ConfigMap b *"}},
		{revise: [2]string{"$spec.enabled", "$spec.enabeld"}, want: []string{
			"refs b=ConfigMap/b a=ConfigMap/a; ; " + healthy + " DeletionsHeld(No longer desired: ConfigMap */a. The Composition *)", "ConfigMap a *", "ConfigMap b *"}},
		{merge: `Thing x {spec: {make: [{as: a, optional: true}]}}`, want: []string{
			"refs a=ConfigMap/a; ; " + healthy + " DeletionsHeld(No longer desired: ConfigMap */a. The Composition *)", "ConfigMap a *"}},
		{approve: "Composition", want: []string{"refs; ; " + healthy}},
	}},
	"a required resource takes its dependants along in the end, but never all": {moves: []move{
		{merge: `ConfigMap c {}`, want: []string{"gone", "ConfigMap c:"}},
		{merge: `Thing x {spec: {make: [{as: a, needsC: true}, {as: b}]}}`, want: []string{"refs a=ConfigMap/a b=ConfigMap/b; ; " + healthy, "ConfigMap a *", "ConfigMap b *", "ConfigMap c:"}},
		{remove: "ConfigMap c", want: []string{"refs b=ConfigMap/b; ; " + healthy, "ConfigMap b *"}},
		{merge: `ConfigMap c {}`, want: []string{"refs a=ConfigMap/a b=ConfigMap/b; ; " + healthy, "ConfigMap a *", "ConfigMap b *", "ConfigMap c:"}},
		{merge: `Thing x {spec: {make: [{as: a, needsC: true}]}}`, want: []string{"refs a=ConfigMap/a; ; " + healthy, "ConfigMap a *", "ConfigMap c:"}},
		{remove: "ConfigMap c", want: []string{"refs a=ConfigMap/a; ; " + healthy + " DeletionsHeld(* Nothing at all is desired. *)", "ConfigMap a *"}},
	}},
	"lost references are recovered, and a rename is reported": {moves: []move{
		{merge: `Thing x {spec: {make: [{as: a}, {as: b}]}}`, want: []string{"refs a=ConfigMap/a b=ConfigMap/b; ; " + healthy, "ConfigMap a *", "ConfigMap b *"}},
		{merge: `Thing x {spec: {crossplane: null, make: [{as: a, name: c}]}}`, want: []string{
			"refs a=ConfigMap/a; ; Responsive !Synced(*keeps its name, and is not renamed to c*) Ready", "ConfigMap a *"}},
	}},
	"failures lose nothing": {moves: []move{
		{merge: `Thing x {spec: {make: [{as: a}], status: {value: before}}}`, want: []string{"refs a=ConfigMap/a; value=before; " + healthy, "ConfigMap a *"}},
		{merge: `Thing x {spec: {make: [{as: b}], status: {value: after}, fail: true}}`, want: []string{
			"refs a=ConfigMap/a; value=before; Responsive !Synced(*out of cheese*) Ready", "ConfigMap a *"}},
		{merge: `Thing x {spec: {make: [{as: one, name: b}, {as: two, name: b}], fail: false}}`, want: []string{
			`refs a=ConfigMap/a; value=before; Responsive !Synced(*"one"*"two"* are the same object) Ready`, "ConfigMap a *"}},
		{merge: `Thing x {spec: {make: [{as: b}, {as: c, kind: Namespace}]}}`, want: []string{
			`refs b=ConfigMap/b a=ConfigMap/a; value=after; Responsive !Synced(*cannot compose a cluster-scoped kind) !Ready(Not created: *"c"*)`, "ConfigMap a *", "ConfigMap b *"}},
		{merge: `Thing x {spec: {make: [{as: b}], status: {value: 7}}}`, want: []string{
			"refs b=ConfigMap/b; value=after; Responsive !Synced(the functions' status is refused: *status.value*) Ready", "ConfigMap b *"}},
	}},
	"what another controls is left alone": {moves: []move{
		{merge: `Thing other {spec: {make: [{as: a, data: {k: theirs}}]}}`, want: []string{"gone", "ConfigMap a of other as a: k=theirs"}},
		{merge: `Thing x {spec: {make: [{as: a}, {as: b}], crossplane: {resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: a}]}}}`, want: []string{
			"refs b=ConfigMap/b; ; Responsive !Synced(*it is controlled by Thing other) !Ready(Not created: *)", "ConfigMap a of other as a: k=theirs", "ConfigMap b of x as b:"}},
		{remove: "Thing x", want: []string{"gone", "ConfigMap a of other as a: k=theirs"}},
	}},
	"a pause and a finalizer put off deletion": {moves: []move{
		{merge: `Thing x {spec: {make: [{as: a}]}}`, want: []string{"refs a=ConfigMap/a; ; " + healthy, "ConfigMap a *"}},
		{merge: `ConfigMap a {metadata: {finalizers: [example.org/slow]}}`, want: []string{"refs a=ConfigMap/a; ; " + healthy, "ConfigMap a *"}},
		{merge: `Thing x {metadata: {annotations: {crossplane.io/paused: "true"}}, spec: {make: [{as: b}]}}`, remove: "Thing x", want: []string{
			"refs a=ConfigMap/a; ; Responsive !Synced(*paused*) Ready", "ConfigMap a *"}},
		{merge: `Thing x {metadata: {annotations: {crossplane.io/paused: "false"}}}`, want: []string{
			"refs a=ConfigMap/a; ; Responsive Synced !Ready(Waiting for ConfigMap */a)", "ConfigMap a *"}},
		{merge: `ConfigMap a {metadata: {finalizers: []}}`, want: []string{"gone"}},
	}},
	"a cluster-scoped XR": {scope: "Cluster", moves: []move{
		{merge: `Thing x {spec: {make: [{as: a}]}}`, want: []string{"refs; ; Responsive !Synced(*it needs a metadata.namespace) !Ready(Not created: *)"}},
		{merge: `Thing x {spec: {make: [{as: a, namespace: $NAME}], password: p, writeConnectionSecretToRef: {namespace: $NAME, name: b}}}`, want: []string{
			"refs a=ConfigMap/a =Secret/b; ; " + healthy, "ConfigMap a of x as a:", "Secret b of x as : password=p"}},
		{merge: `Thing x {spec: {writeConnectionSecretToRef: {name: c}}}`, want: []string{
			"refs a=ConfigMap/a =Secret/c; ; " + healthy, "ConfigMap a of x as a:", "Secret c of x as : password=p"}},
	}},
}

// stage is a cluster with a reconciler, the kind Thing and its Composition.
type stage interface {
	// expand fills in $NAME, which is the namespace, and $GROUP.
	expand(text string) string
	// fetch returns nil for what does not exist.
	fetch(id objects.Identity) *structpb.Struct
	merge(o *structpb.Struct)
	remove(id objects.Identity)
	// recompose replaces the Composition.
	recompose(text string)
	// settle fails the test unless the cluster comes to a state that passes the check.
	settle(check func() error)
}

func playScenarios(t *testing.T, setUp func(t *testing.T, scope, composition string) stage) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			scope := cmp.Or(scenario.scope, "Namespaced")
			composition := fmt.Sprintf(scenarioComposition, cmp.Or(scenario.removal, "Guarded"))
			p := &player{setUp(t, scope, composition), t, scope, composition}
			for i, m := range scenario.moves {
				p.play(m)
				pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(m.want, "\n")), `\*`, ".*") + "$")
				p.settle(func() error {
					if got := p.state(); !pattern.MatchString(got) {
						return fmt.Errorf("after move %d the state is\n%s\nwant\n%s", i+1, got, strings.Join(m.want, "\n"))
					}
					return nil
				})
			}
		})
	}
}

type player struct {
	stage
	t                  *testing.T
	scope, composition string
}

func (p *player) identify(text string) objects.Identity {
	words := strings.Fields(text)
	id := objects.Identity{APIVersion: "v1", Kind: words[0], Namespace: p.expand("$NAME"), Name: words[1]}
	if id.Kind == "Thing" {
		if id.APIVersion = p.expand("$GROUP/v1"); p.scope != "Namespaced" {
			id.Namespace = ""
		}
	}
	return id
}

func (p *player) play(m move) {
	if m.approve == "Composition" {
		_, approval, _ := strings.Cut(describeXR(p.fetch(p.identify("Thing x"))), "approve-deletion=")
		m.revise = [2]string{"{name: $GROUP}", fmt.Sprintf("{name: $GROUP, annotations: {fnpipe.dev/approve-deletion: %q}}", strings.TrimSuffix(approval, ")"))}
	} else if m.approve != "" {
		m.merge = fmt.Sprintf("Thing x {metadata: {annotations: {fnpipe.dev/approve-deletion: %q}}}", objects.UID(p.fetch(p.identify(m.approve))))
	}
	if m.revise[0] != "" {
		p.composition = strings.Replace(p.composition, m.revise[0], m.revise[1], 1)
		p.recompose(p.composition)
	}
	if m.merge != "" {
		id := p.identify(m.merge)
		fields, err := manifest.ParseValue([]byte(p.expand(m.merge[strings.Index(m.merge, "{"):])))
		must(p.t, err)
		header := objects.Strings("apiVersion", id.APIVersion, "kind", id.Kind)
		header.Fields["metadata"] = structpb.NewStructValue(objects.Strings("namespace", id.Namespace, "name", id.Name))
		p.merge(objects.Merge(header, fields.GetStructValue()))
	}
	if m.remove != "" {
		p.remove(p.identify(m.remove))
	}
}

func (p *player) state() string {
	lines := []string{describeXR(p.fetch(p.identify("Thing x")))}
	for _, name := range []string{"ConfigMap a", "ConfigMap b", "ConfigMap c", "Secret a", "Secret b", "Secret c"} {
		o := p.fetch(p.identify(name))
		if o == nil {
			continue
		}
		if owner := objects.Controller(o); owner != nil {
			name += " of " + objects.Text(owner, "name") + " as " + objects.Annotation(o, "crossplane.io/composition-resource-name")
		}
		data := objects.Overlay(objects.Child(o, "data"), nil)
		for key, value := range data.GetFields() {
			if plain, err := base64.StdEncoding.DecodeString(value.GetStringValue()); err == nil && objects.Text(o, "kind") == "Secret" {
				data.Fields[key] = structpb.NewStringValue(string(plain))
			}
		}
		lines = append(lines, strings.TrimSpace(name+": "+pairs(data)))
	}
	return strings.Join(lines, "\n")
}

// describeXR gives the references, the status, and the conditions in their order, with "!" before a false one.
func describeXR(o *structpb.Struct) string {
	if o == nil {
		return "gone"
	}
	text := "refs"
	for _, item := range objects.Items(o, "spec", "crossplane", "resourceRefs") {
		ref := item.GetStructValue()
		text += " " + objects.Text(ref, "resourceName") + "=" + objects.Text(ref, "kind") + "/" + objects.Text(ref, "name")
	}
	text += "; " + pairs(objects.With(objects.Child(xr.WithoutRecord(o), "status"), "conditions", nil)) + ";"
	conditions, _ := objects.Conditions(o)
	for _, c := range conditions {
		if c.Type == "Synced" && float64(c.ObservedGeneration) != objects.Field(o, "metadata", "generation").GetNumberValue() {
			return "not yet reconciled"
		}
		if text += " "; c.Status != "True" {
			text += "!"
		}
		if text += c.Type; c.Message != "" {
			text += "(" + strings.ReplaceAll(c.Message, "\n", " ") + ")"
		}
	}
	return text
}

func pairs(o *structpb.Struct) string {
	var list []string
	for key, value := range o.AsMap() {
		list = append(list, fmt.Sprint(key, "=", value))
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
