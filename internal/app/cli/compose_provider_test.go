package cli

import (
	"fmt"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// manifestsWith returns the layer of a provider whose one kind has one field.
func manifestsWith(field string) v1.Layer {
	return imagetest.Layer(imagetest.File("package.yaml", fmt.Sprintf(`{apiVersion: meta.pkg.crossplane.io/v1, kind: Provider, metadata: {name: cloud}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: buckets.example.org}, spec: {
  group: example.org, names: {kind: Bucket}, scope: Namespaced, versions: [{name: v1, served: true, schema: {openAPIV3Schema:
  {type: object, properties: {spec: {type: object, properties: {%s: {type: string}}}}}}}]}}`, field)))
}

func TestProviderPackages(t *testing.T) {
	r := imagetest.NewRegistry(false)
	t.Cleanup(r.Close)
	program := imagetest.Image(v1.Config{}, imagetest.Layer(imagetest.File("provider", "")))
	marked, err := mutate.Append(program, mutate.Addendum{Layer: manifestsWith("region"), Annotations: map[string]string{"io.crossplane.xpkg": "base"}})
	if err != nil {
		t.Fatal(err)
	}
	r.Push(marked, "cloud:v1.0.0", "cloud:v1.2.0")
	r.Push(imagetest.Image(v1.Config{}, manifestsWith("zone")), "cloud:v2.0.0")
	r.Push(program, "program:v1")
	runScripts(t, "testdata/provider", func(env *testscript.Env) error {
		env.Setenv("REGISTRY", r.Host)
		env.Setenv("DOCKER_CONFIG", env.Getenv("HOME")+"/.docker")
		return r.LogIn(env.Getenv("HOME"))
	})
}
