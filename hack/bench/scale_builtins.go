//go:build unix

package main

import (
	"fmt"
	"strings"
)

// configuredByMany returns a package of one step whose config grows with its ConfigMaps.
// The texts of the config's part and of a ConfigMap's data have NUMBER for each one's number.
func configuredByMany(function, config, part, data string, count int) map[string]string {
	var parts strings.Builder
	files := map[string]string{"Kptfile": pipeline("bench", "  - {function: "+function+", configPath: config.yaml}\n")}
	for i := range count {
		numbered := strings.NewReplacer("NUMBER", fmt.Sprint(i))
		parts.WriteString(numbered.Replace(part))
		files[fmt.Sprint("maps-", i/20, ".yaml")] += numbered.Replace("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: map-NUMBER}\ndata:\n" + data)
	}
	files["config.yaml"] = config + parts.String()
	return files
}

func manySetters(times int) map[string]string {
	return configuredByMany("apply-setters", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: setters}\ndata:\n",
		"  url-NUMBER: https://${host-NUMBER}\n  host-NUMBER: new-NUMBER\n", "  url: old # kpt-set: ${url-NUMBER}\n  host: old # kpt-set: ${host-NUMBER}\n", 2500*times)
}

func manyReplacements(times int) map[string]string {
	files := configuredByMany("apply-replacements", "apiVersion: fn.kpt.dev/v1alpha1\nkind: ApplyReplacements\nmetadata: {name: replace}\nreplacements:\n",
		"- source: {kind: ConfigMap, name: values, fieldPath: data.key-NUMBER}\n  targets: [{select: {kind: ConfigMap, name: map-NUMBER}, fieldPaths: [data.a]}]\n", "  a: old\n", 2000*times)
	var values strings.Builder
	for i := range 2000 * times {
		fmt.Fprintf(&values, "  key-%d: new\n", i)
	}
	files["values.yaml"] = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\ndata:\n" + values.String()
	return files
}
