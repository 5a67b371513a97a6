// Package docs holds the manual.
package docs

import "embed"

// Files has NAME.md for each page.
//
//go:embed *.md
var Files embed.FS

// Builtins has builtins/ID.txt for each builtin: a line of summary, its config, and an example. That is files, each
// after a line "-- NAME --", and then a line "-- $ COMMAND --" and lines that the command prints, with "..." for others.
//
//go:embed builtins/*.txt
var Builtins embed.FS
