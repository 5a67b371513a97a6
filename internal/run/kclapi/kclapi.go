// Package kclapi has the messages between fnpipe and fnpipe-kcl, which travel as JSON.
package kclapi

import "encoding/json"

// Protocol changes whenever the messages or the engine do.
const Protocol = "fnpipe-kcl 2, engine v0.12.3"

// InlineFile is what the engine calls [Program.Code].
const InlineFile = "prog.k"

// Program is what to compile, and how. Its paths are absolute and free of links.
type Program struct {
	// Code is an inline program. Without it, Files are the main package, and Dir its module's folder.
	Code  string   `json:",omitempty"`
	Files []string `json:",omitempty"`
	Dir   string   `json:",omitempty"`
	// Packages has the folder of each dependency, by the name under which it is imported.
	Packages map[string]string `json:",omitempty"`

	// Arguments are NAME=VALUE, for option(). Of two with one name, the later counts.
	Arguments []string `json:",omitempty"`
	Overrides []string `json:",omitempty"`
	Selectors []string `json:",omitempty"`

	SortKeys, ShowHidden, DisableNone, StrictRangeCheck, SchemaTypePath bool `json:",omitempty"`
}

// Access is what a program may read.
type Access struct {
	// Paths are its own files and folders.
	Paths []string
	// Enforced says that the system hides all others, so that a path need not be known beforehand.
	Enforced bool
}

// Request asks for a program to be run or, if it has Check, only to be checked against that.
type Request struct {
	Program Program
	// Options come after the program's arguments.
	Options map[string]json.RawMessage `json:",omitempty"`
	Check   *Access                    `json:",omitempty"`
}

// Response is the outcome. The program failed if there are problems.
type Response struct {
	YAML, Log string    `json:",omitempty"`
	Problems  []Problem `json:",omitempty"`
}

// Problem is one error. File is empty, and Line 0, where they are not known.
type Problem struct {
	File    string
	Line    int
	Message string
}
