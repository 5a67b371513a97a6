package kpt

// Severity grades a [Result]. It does not decide whether a function failed.
type Severity string

// The severities of the KRM functions specification.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Result is one finding of a KRM function.
type Result struct {
	Message     string            `json:"message,omitempty"`
	Severity    Severity          `json:"severity,omitempty"`
	ResourceRef *ResourceRef      `json:"resourceRef,omitempty"`
	Field       *Field            `json:"field,omitempty"`
	File        *File             `json:"file,omitempty"`
	Tags        map[string]string `json:"tags,omitempty"`
}

// ResourceRef names the resource that a [Result] is about, or that is the config of a [Step].
type ResourceRef struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
}

// Field names the field that a [Result] is about.
type Field struct {
	Path          string `json:"path,omitempty"`
	CurrentValue  any    `json:"currentValue,omitempty"`
	ProposedValue any    `json:"proposedValue,omitempty"`
}

// File names the document that a [Result] is about.
type File struct {
	Path  string `json:"path,omitempty"`
	Index int    `json:"index,omitempty"`
}

// FunctionResultList is the file that --results-dir holds.
type FunctionResultList struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   Metadata     `json:"metadata"`
	ExitCode   int          `json:"exitCode"`
	Items      []StepResult `json:"items,omitempty"`
}

// StepResult is the outcome of one step, in a [FunctionResultList] or a [RenderStatus].
type StepResult struct {
	Name           string   `json:"name,omitempty"`
	Image          string   `json:"image,omitempty"`
	Exec           string   `json:"exec,omitempty"`
	ExecutionError string   `json:"executionError,omitempty"`
	Stderr         string   `json:"stderr,omitempty"`
	ExitCode       int      `json:"exitCode"`
	Results        []Result `json:"results,omitempty"`
	ErrorResults   []Result `json:"errorResults,omitempty"`
	When           string   `json:"when,omitempty"`
	Skipped        bool     `json:"skipped,omitempty"`
}
