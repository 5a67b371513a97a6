// Package findings is what a run has found, and the forms in which other programs read it:
// JSON, SARIF, JUnit's XML and the annotations of GitHub Actions.
package findings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Severity is how much a finding matters.
type Severity string

// The severities. Only JSON has the findings that are Info.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Rules that are no function's name.
const (
	// RuleStale is a file that a render would change.
	RuleStale = "stale"
	// RuleInput is a fault in reading, planning or writing.
	RuleInput = "input"
)

// Finding is one thing to tell. Its text must show no secret.
type Finding struct {
	Severity Severity `json:"severity"`
	// Rule says what found it: a function, or a check such as [RuleStale].
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Step is the name of the step, or else its function.
	Step string `json:"step,omitempty"`
	// File is absolute or relative to the working folder. Line is 0 if it is not known.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Resource is a kind and a name, and Field a path in that resource.
	Resource string `json:"resource,omitempty"`
	Field    string `json:"field,omitempty"`
}

// Status is how a package came out.
type Status string

// The statuses. Only Passed leaves the exit code at 0.
const (
	Passed Status = "passed"
	// Stale is a package whose steps pass, but whose files are not what they give.
	Stale  Status = "stale"
	Failed Status = "failed"
)

// Package is a package, or any other path that a command was given.
type Package struct {
	Path     string        `json:"path"`
	Status   Status        `json:"status"`
	Findings []Finding     `json:"findings"`
	Duration time.Duration `json:"-"`
}

// Report is the outcome of one command.
type Report struct {
	// Command is such as "render". Version is fnpipe's.
	Command, Version string
	Packages         []Package
}

func (r Report) passed() bool {
	return !slices.ContainsFunc(r.Packages, func(p Package) bool { return p.Status != Passed })
}

// FromError returns a finding for each error that err joins, at the place in dir with which its text starts.
func FromError(dir string, err error) (found []Finding) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && isJoin(err, joined.Unwrap()) {
		for _, inner := range joined.Unwrap() {
			found = append(found, FromError(dir, inner)...)
		}
		return found
	} else if err == nil {
		return nil
	}
	return []Finding{Finding{Severity: Error, Rule: RuleInput, Message: err.Error()}.Placed(dir)}
}

// isJoin tells the result of errors.Join from a message that wraps several errors.
func isJoin(err error, parts []error) bool {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Error()
	}
	return err.Error() == strings.Join(texts, "\n")
}

// Placed moves "FILE:LINE: " or "FILE: " from the start of the message to the finding's place, if dir has that file.
func (f Finding) Placed(dir string) Finding {
	position, rest, found := strings.Cut(f.Message, ": ")
	file, line := SplitPosition(position)
	if !found || dir != "" && !filepath.IsLocal(file) {
		return f
	}
	if info, err := os.Lstat(filepath.Join(dir, file)); err == nil && !info.IsDir() {
		f.File, f.Line, f.Message = filepath.Join(dir, file), line, rest
	}
	return f
}

// SplitPosition reads FILE, FILE:LINE or FILE:LINE:COLUMN.
func SplitPosition(position string) (file string, line int) {
	for range 2 {
		colon := strings.LastIndexByte(position, ':')
		number, err := strconv.Atoi(position[colon+1:])
		if colon < 0 || err != nil || number < 0 {
			break
		}
		position, line = position[:colon], number
	}
	return position, line
}

// text is the message, with what it is about.
func (f Finding) text() string {
	if about := strings.TrimSpace(f.Resource + " " + f.Field); about != "" {
		return f.Message + " (" + about + ")"
	}
	return cmp.Or(f.Message, string(f.Severity))
}

// String returns the finding as a compiler would print it.
func (f Finding) String() string {
	text := fmt.Sprintf("%s: %s [%s]", f.Severity, f.text(), cmp.Or(f.Step, f.Rule))
	switch {
	case f.File == "":
		return text
	case f.Line == 0:
		return filepath.ToSlash(f.File) + ": " + text
	}
	return fmt.Sprintf("%s:%d: %s", filepath.ToSlash(f.File), f.Line, text)
}
