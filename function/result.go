package function

import (
	"fmt"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Result is one finding of a KRM function.
type Result = kpt.Result

// Reportf adds a result to the list. about may be nil.
func (l *ResourceList) Reportf(severity kpt.Severity, about *resource.Resource, format string, args ...any) {
	result := Result{Severity: severity, Message: fmt.Sprintf(format, args...)}
	if about != nil {
		result.ResourceRef = &kpt.ResourceRef{
			APIVersion: about.APIVersion(), Kind: about.Kind(), Name: about.Name(), Namespace: about.Namespace(),
		}
		if about.Path != "" {
			result.File = &kpt.File{Path: about.Path, Index: max(about.Index, 0)}
		}
	}
	l.Results = append(l.Results, result)
}

// DecodeResults reads the results of a ResourceList, also in the forms that older functions print.
func DecodeResults(node *yamltree.Node) ([]Result, error) {
	if node.Kind() == yamltree.Mapping {
		node = node.Get("items")
	}
	var results []Result
	if err := node.Decode(&results); err != nil {
		return nil, err
	}
	for i, item := range node.Items() {
		if metadata := item.Get("resourceRef", "metadata"); metadata != nil {
			results[i].ResourceRef.Name = metadata.Get("name").Text()
			results[i].ResourceRef.Namespace = metadata.Get("namespace").Text()
		}
		if suggested := item.Get("field", "suggestedValue"); suggested != nil {
			results[i].Field.ProposedValue = suggested.Value()
		}
	}
	return results, nil
}
