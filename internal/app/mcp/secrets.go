package mcp

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/redact"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// minSecret keeps a value such as "true" or "5432" from being hidden wherever it occurs.
const minSecret = 6

const lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"

// credentialShapes matches a URL's password, an Authorization header and a private key. Its groups are kept.
var credentialShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^\s:/@]*:)[^\s/]+(@)` +
		`|((?i:authorization\W{1,4}(?:bearer|basic)) )[\w.~+/=-]+` +
		`|(-----BEGIN [A-Z ]*PRIVATE KEY-----)(?:[\w\s\\+/=-]*?(-----END )|(?:(?:[\s+-]|\\n)+[\w+/=]{16,})+)`)
})

// secrets are the values that a call has come to know as secret. It is safe for concurrent use.
type secrets struct {
	mu sync.Mutex
	// numbers lets a diff show that a value has changed, and not what it is.
	numbers  map[string]int
	known    map[string]bool
	replacer *strings.Replacer
}

// newSecrets starts with the variables whose names say that they hold one.
func newSecrets() *secrets {
	s := &secrets{numbers: map[string]int{}, known: map[string]bool{}}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		switch strings.ToUpper(name[strings.LastIndexByte(name, '_')+1:]) {
		case "TOKEN", "PASSWORD", "PASSWD", "SECRET", "KEY", "APIKEY":
			s.learn(value)
		}
	}
	return s
}

func (s *secrets) learn(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(strings.TrimSpace(value)) >= minSecret && !s.known[value] {
		s.known[value], s.replacer = true, nil
	}
}

// placeholder is the same for equal values.
func (s *secrets) placeholder(value string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.numbers[value] == 0 {
		s.numbers[value] = len(s.numbers) + 1
	}
	return fmt.Sprintf("[redacted %d]", s.numbers[value])
}

// hide removes from a text the known values, and what looks like a credential.
func (s *secrets) hide(text string) string {
	s.mu.Lock()
	if s.replacer == nil {
		var all redact.Secrets
		for value := range s.known {
			all = append(all, []byte(value))
		}
		s.replacer = all.Replacer()
	}
	replacer := s.replacer
	s.mu.Unlock()
	return credentialShapes().ReplaceAllString(replacer.Replace(text), "$1$3$4[redacted]$2$5")
}

// hideAll edits each text in decoded JSON.
func (s *secrets) hideAll(value any) any {
	switch v := value.(type) {
	case string:
		return s.hide(v)
	case []any:
		for i, item := range v {
			v[i] = s.hideAll(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = s.hideAll(item)
		}
	}
	return value
}

// learnFrom learns the Secrets in a tree, and returns the nodes that hold their values.
func (s *secrets) learnFrom(root *yamltree.Node) (values []*yamltree.Node) {
	values = secretValues(root, false, nil)
	for _, value := range values {
		s.learn(value.Text())
		if decoded, err := base64.StdEncoding.DecodeString(value.Text()); err == nil {
			s.learn(string(decoded))
		}
	}
	return values
}

// secretValues finds Secrets at any depth, as in a List or an Object's manifest, and connection details.
func secretValues(n *yamltree.Node, secret bool, found []*yamltree.Node) []*yamltree.Node {
	if secret && n.Text() != "" {
		return append(found, n)
	}
	isSecret := n.Get("kind").Text() == "Secret"
	if isSecret {
		found = secretValues(n.Get("metadata", "annotations", lastAppliedAnnotation), true, found)
	}
	for key, value := range n.Entries() {
		holds := isSecret && (key == "data" || key == "stringData") || key == "connectionDetails" && value.Kind() == yamltree.Mapping
		found = secretValues(value, secret || holds, found)
	}
	for _, item := range n.Items() {
		found = secretValues(item, secret, found)
	}
	return found
}

// mask replaces the values of each Secret in YAML or JSON, however short they are and
// however they are spelt. The rest of the text stays, and so does one that is not YAML.
func (s *secrets) mask(text string) string {
	documents, err := yamltree.Parse(text)
	if err != nil {
		return text
	}
	var masked strings.Builder
	for _, document := range documents {
		values := s.learnFrom(document.Root)
		// An alias can lead to one node twice, so all are read before any is replaced.
		placeholders := make([]string, len(values))
		for i, value := range values {
			placeholders[i] = s.placeholder(value.Text())
		}
		for i, value := range values {
			value.SetText(placeholders[i])
		}
		part := document.Text()
		if len(values) > 0 {
			if part, err = document.Render(document.Root); err != nil {
				part = "# [a document with a Secret is redacted]\n"
			}
		}
		masked.WriteString(part)
	}
	return masked.String()
}
