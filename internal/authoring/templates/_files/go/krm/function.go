package main

import (
	"cmp"
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// process labels every resource with the owner that its config, a ConfigMap, names.
func process(list *framework.ResourceList) error {
	owner := "unknown"
	if list.FunctionConfig != nil {
		owner = cmp.Or(list.FunctionConfig.GetDataMap()["owner"], owner)
	}
	for _, item := range list.Items {
		if err := item.PipeE(yaml.SetLabel("owner", owner)); err != nil {
			return fmt.Errorf("cannot label %s: %w", item.GetName(), err)
		}
	}
	list.Results = append(list.Results, &framework.Result{Severity: framework.Info, Message: "the owner is " + owner})
	return nil
}
