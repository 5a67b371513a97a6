//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// byLabel has each XR require the one ConfigMap that bears its name as a label.
const byLabel = `apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: lab.example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
  - step: find
    functionRef: {name: function-extra-resources}
    input:
      apiVersion: extra-resources.fn.crossplane.io/v1beta1
      kind: Input
      spec:
        extraResources:
        - apiVersion: v1
          kind: ConfigMap
          namespace: team-a
          into: settings
          type: Selector
          selector:
            minMatch: 1
            matchLabels: [{key: app, type: FromCompositeFieldPath, valueFromFieldPath: metadata.name}]
`

// scaleCompose grows the XRs alone, and then the resources that they require with them.
func (b *bench) scaleCompose() error {
	dir, err := b.writeComposition("scale-compose", 1000, 10000)
	if err != nil {
		return err
	}
	var plain, requiring []command
	for _, count := range []int{1000, 10000} {
		var required strings.Builder
		for i := range count {
			fmt.Fprintf(&required, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings-%d, namespace: team-a, labels: {app: shop-%[1]d}}\n", i)
		}
		own, err := b.write(fmt.Sprint("by-label-", count), map[string]string{"composition.yaml": byLabel, "required.yaml": required.String()})
		if err != nil {
			return err
		}
		plain = append(plain, composeCommand(dir, count, "functions.yaml", b.fnpipe, "compose"))
		requiring = append(requiring, command{args: []string{
			b.fnpipe, "compose", filepath.Join(dir, fmt.Sprint(count, ".yaml")), filepath.Join(own, "composition.yaml"),
			filepath.Join(dir, "functions.yaml"), "--required-resources", filepath.Join(own, "required.yaml"),
		}})
	}
	m, err := measure(3, append(plain, requiring...)...)
	if err == nil {
		b.growth("1,000 XRs", m[0], m[1])
		b.growth("1,000 XRs, each requiring one by label", m[2], m[3])
	}
	return err
}
