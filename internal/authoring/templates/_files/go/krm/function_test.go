package main

import (
	"testing"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestProcess(t *testing.T) {
	list := &framework.ResourceList{
		FunctionConfig: yaml.MustParse("data: {owner: platform}"),
		Items:          []*yaml.RNode{yaml.MustParse("{apiVersion: v1, kind: Service, metadata: {name: web}}")},
	}
	if err := process(list); err != nil {
		t.Fatal(err)
	}
	if got := list.Items[0].GetLabels()["owner"]; got != "platform" {
		t.Errorf("the owner is %q, want platform", got)
	}
}
