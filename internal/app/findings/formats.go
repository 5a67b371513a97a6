package findings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/junit"
)

// jsonVersion rises when a field of the JSON report goes or changes its meaning.
const jsonVersion = 1

// Format encodes a report.
type Format func(Report) ([]byte, error)

// FormatOf returns the format that a file's ending asks for.
func FormatOf(name string) (Format, error) {
	switch lower := strings.ToLower(name); {
	case strings.HasSuffix(lower, ".sarif"), strings.HasSuffix(lower, ".sarif.json"):
		return Report.sarif, nil
	case strings.HasSuffix(lower, ".json"):
		return Report.json, nil
	case strings.HasSuffix(lower, ".xml"):
		return Report.junit, nil
	}
	return nil, fmt.Errorf("%s must end in .json, .sarif or, for JUnit, .xml", name)
}

// json has no apiVersion and no kind, so a report that is left in a package is no resource.
func (r Report) json() ([]byte, error) {
	packages := make([]Package, len(r.Packages))
	for i, p := range r.Packages {
		p.Path, p.Findings = filepath.ToSlash(p.Path), append([]Finding{}, p.Findings...)
		for j := range p.Findings {
			p.Findings[j].File = filepath.ToSlash(p.Findings[j].File)
		}
		packages[i] = p
	}
	return encodeJSON(struct {
		Version  int       `json:"version"`
		Command  string    `json:"command"`
		Passed   bool      `json:"passed"`
		Packages []Package `json:"packages"`
	}{jsonVersion, r.Command, r.passed(), packages})
}

func encodeJSON(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// junit makes each package a test case.
func (r Report) junit() ([]byte, error) {
	suite := junit.Suite{Name: "fnpipe " + r.Command}
	for _, p := range r.Packages {
		c := junit.Case{Name: filepath.ToSlash(p.Path), Duration: p.Duration}
		for _, f := range p.Findings {
			if f.Severity == Error && p.Status != Passed {
				c.Failures = append(c.Failures, f.String())
			} else if f.Severity != Info {
				c.Notes = append(c.Notes, f.String())
			}
		}
		if p.Status != Passed && len(c.Failures) == 0 {
			c.Failures = []string{string(p.Status)}
		}
		suite.Cases = append(suite.Cases, c)
	}
	return junit.Encode([]junit.Suite{suite})
}
