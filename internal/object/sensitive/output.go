package sensitive

import (
	"regexp"
	"strings"
	"sync"
)

var declaresSecrets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kind["']?\s*:\s*["']?(Secret(List)?|` + detailsKind + `)\b|stringData`)
})

// AddOutput adds the secrets in those documents of a template's output that are valid YAML.
func (v *Values) AddOutput(text string) {
	for _, document := range documentsOf(text) {
		v.AddText(document)
	}
}

// Output hides the secrets in a template's output, which need not be valid YAML. A document
// that cannot be read is withheld if it looks like a Secret, and otherwise loses the known values.
func (v *Values) Output(text string) string {
	var out strings.Builder
	for _, document := range documentsOf(text) {
		if shown, ok := Mask(document); ok || declaresSecrets().MatchString(document) {
			if !ok && strings.HasPrefix(document, "---") {
				out.WriteString("---\n")
			}
			document = shown
		}
		out.WriteString(v.Text(document))
	}
	return out.String()
}

// documentsOf cuts before each line that starts with three dashes, as Kubernetes does.
func documentsOf(text string) (documents []string) {
	for text != "" {
		end := strings.Index(text, "\n---") + 1
		if end == 0 {
			end = len(text)
		}
		documents, text = append(documents, text[:end]), text[end:]
	}
	return documents
}
