package main

import (
	"testing"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/resource"
)

func TestRunFunction(t *testing.T) {
	composite := resource.MustStructJSON(`{"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": "shop"}}`)
	req := &fnv1.RunFunctionRequest{Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: composite}}}

	rsp, err := (&Function{log: logging.NewNopLogger()}).RunFunction(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	data := rsp.GetDesired().GetResources()["settings"].GetResource().GetFields()["data"].GetStructValue()
	if got := data.GetFields()["composite"].GetStringValue(); got != "shop" {
		t.Errorf("unexpected response: %v", rsp)
	}
}
