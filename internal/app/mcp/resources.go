package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fnpipe/fnpipe/docs"
	"github.com/fnpipe/fnpipe/project"
	"github.com/fnpipe/fnpipe/schemas"
)

const (
	templatesURI = "fnpipe://templates"
	schemasURI   = "fnpipe://schemas/"
	manualURI    = "fnpipe://manual/"
)

func (s *server) addResources() error {
	templates, err := project.Templates(s.life, "")
	if err != nil {
		return err
	}
	listed, err := json.Marshal(templates)
	if err != nil {
		return err
	}
	s.addResource(&sdk.Resource{URI: templatesURI, Name: "templates", Title: "The languages and templates of create", MIMEType: "application/json"}, listed)
	return errors.Join(s.addFiles(schemas.Files, schemasURI, "application/schema+json"), s.addFiles(docs.Files, manualURI, "text/markdown"))
}

func (s *server) addFiles(files fs.FS, prefix, mimeType string) error {
	entries, err := fs.ReadDir(files, ".")
	for _, entry := range entries {
		text, err := fs.ReadFile(files, entry.Name())
		if err != nil {
			return err
		}
		s.addResource(&sdk.Resource{URI: prefix + entry.Name(), Name: entry.Name(), Title: titleOf(text), MIMEType: mimeType}, text)
	}
	return err
}

// titleOf returns a schema's title, or a page's heading.
func titleOf(text []byte) string {
	var schema struct{ Title string }
	if json.Unmarshal(text, &schema) == nil {
		return schema.Title
	}
	heading, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimPrefix(heading, "# ")
}

func (s *server) addResource(r *sdk.Resource, text []byte) {
	r.Size = int64(len(text))
	s.protocol.AddResource(r, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.URI, MIMEType: r.MIMEType, Text: string(text)}}}, nil
	})
}
