// Package project is a function's source on disk: creating, opening, running and invoking it.
package project

import (
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/filetx"
)

// Project is a folder with a func.yaml.
type Project struct {
	// Dir is absolute.
	Dir string
	funcyaml.File
}

// Open reads the project in a folder.
func Open(dir string) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, funcyaml.FileName))
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: dir}
	return p, yaml.Unmarshal(text, &p.File)
}

// Save writes func.yaml.
func (p *Project) Save() error {
	text, err := yaml.Marshal(p.File)
	if err != nil {
		return err
	}
	return filetx.WriteFile(filepath.Join(p.Dir, funcyaml.FileName), text)
}
