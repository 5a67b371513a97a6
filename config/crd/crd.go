// Package crd holds the CustomResourceDefinitions of fnpipe's own kinds.
package crd

import "embed"

// Files has one file for each kind.
//
//go:embed fnpipe.dev_*.yaml
var Files embed.FS
