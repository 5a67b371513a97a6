// Package docs holds the manual.
package docs

import "embed"

// Files has NAME.md for each page.
//
//go:embed *.md
var Files embed.FS
