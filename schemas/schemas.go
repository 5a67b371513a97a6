// Package schemas holds a JSON Schema for each file that users write.
package schemas

import "embed"

// Files has NAME.schema.json for each format.
//
//go:embed *.schema.json
var Files embed.FS
