// Package progress is how long work tells a person what is under way.
package progress

import (
	"fmt"
	"io"
)

// Reporter is told of work as it goes on. It must be safe for concurrent use.
type Reporter interface {
	// Printf and Warnf each give a line that a log keeps.
	Printf(format string, args ...any)
	Warnf(format string, args ...any)
	// Busy says what is under way, until the next call of Busy, Transfer or Idle.
	Busy(label string)
	// Transfer is Busy with a count of bytes. total is 0 or less if it is not known.
	Transfer(label string, done, total int64)
	Idle()
}

// Lines is a [Reporter] for a plain log, which has no place for counts of bytes.
type Lines struct{ io.Writer }

// Printf writes a line.
func (l Lines) Printf(format string, args ...any) { fmt.Fprintf(l, format+"\n", args...) }

// Warnf writes a line that starts with "warning:".
func (l Lines) Warnf(format string, args ...any) { l.Printf("warning: "+format, args...) }

// Busy writes the label as a line.
func (l Lines) Busy(label string) { l.Printf("%s", label) }

// Transfer writes nothing.
func (Lines) Transfer(string, int64, int64) {}

// Idle writes nothing.
func (Lines) Idle() {}

// OrSilent returns r or, if that is nil, a reporter that tells nobody.
func OrSilent(r Reporter) Reporter {
	if r == nil {
		return Lines{io.Discard}
	}
	return r
}

// Size returns a number of bytes for people to read.
func Size(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
