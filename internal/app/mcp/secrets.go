package mcp

import (
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// credentialShapes matches a URL's password, an Authorization header and a private key. Its groups are kept.
var credentialShapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^\s:/@]*:)[^\s/]+(@)` +
		`|((?i:authorization\W{1,4}(?:bearer|basic)) )[\w.~+/=-]+` +
		`|(-----BEGIN [A-Z ]*PRIVATE KEY-----)(?:[\w\s\\+/=-]*?(-----END )|(?:(?:[\s+-]|\\n)+[\w+/=]{16,})+)`)
})

// secrets are the values that a call has come to know as secret. It is safe for concurrent use.
type secrets struct {
	mu    sync.Mutex
	known sensitive.Values
}

// newSecrets starts with the variables whose names say that they hold one.
func newSecrets() *secrets {
	s := &secrets{}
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
	s.known.Add(value)
}

func (s *secrets) learnFrom(root *yamltree.Node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known.AddTree(root)
}

// hide removes from a text the known values, and what looks like a credential.
func (s *secrets) hide(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return credentialShapes().ReplaceAllString(s.known.Text(text), "$1$3$4[redacted]$2$5")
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

// mask replaces the values of each Secret in YAML or JSON, and learns them. Any other text stays.
func (s *secrets) mask(text string) string {
	masked, ok := sensitive.Mask(text)
	if !ok {
		return text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known.AddText(text)
	return masked
}
