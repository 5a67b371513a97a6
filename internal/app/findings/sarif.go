package findings

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type object = map[string]any

// sarif is SARIF 2.1.0. Each result has a location, without which GitHub refuses the file.
func (r Report) sarif() ([]byte, error) {
	rules, results, ruleIndex, repo := []object{}, []object{}, map[string]int{}, workingRepository()
	for _, p := range r.Packages {
		for _, f := range p.Findings {
			if f.Severity == Info {
				continue
			}
			if _, known := ruleIndex[f.Rule]; !known {
				ruleIndex[f.Rule], rules = len(rules), append(rules, object{"id": f.Rule})
			}
			place := object{"artifactLocation": object{"uri": uriOf(repo.name(cmp.Or(f.File, p.Path)))}}
			if f.Line > 0 {
				place["region"] = object{"startLine": f.Line}
			}
			properties := object{"package": filepath.ToSlash(p.Path)}
			if f.Step != "" {
				properties["step"] = f.Step
			}
			results = append(results, object{
				"ruleId": f.Rule, "ruleIndex": ruleIndex[f.Rule], "level": f.Severity, "message": object{"text": sarifText(f.text())},
				"locations": []object{{"physicalLocation": place}}, "properties": properties,
			})
		}
	}
	driver := object{"name": "fnpipe", "version": r.Version, "informationUri": "https://github.com/fnpipe/fnpipe", "rules": rules}
	run := object{"tool": object{"driver": driver}, "results": results}
	return encodeJSON(object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{run}})
}

// sarifText keeps a viewer from reading "{0}" as a placeholder, or "[a](b)" as a link.
func sarifText(text string) string {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return strings.NewReplacer("{", "{{", "}", "}}").Replace(text)
}

func uriOf(name string) string {
	uri := url.URL{Path: filepath.ToSlash(name)}
	if filepath.IsAbs(name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
