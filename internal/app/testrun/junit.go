package testrun

import (
	"time"

	"github.com/fnpipe/fnpipe/internal/app/junit"
)

// Sum returns how many of a file's tests failed, and how long they all took.
func (f File) Sum() (failed int, took time.Duration) {
	for _, result := range f.Results {
		if took += result.Duration; len(result.Failures) > 0 {
			failed++
		}
	}
	return failed, took
}

// JUnit returns a report in JUnit's XML, with a suite for each file.
func JUnit(files []File) ([]byte, error) {
	suites := make([]junit.Suite, len(files))
	for i, f := range files {
		suites[i].Name = f.Path
		for _, r := range f.Results {
			suites[i].Cases = append(suites[i].Cases, junit.Case{Name: r.Name, Duration: r.Duration, Failures: r.Failures, Notes: r.Notes})
		}
	}
	return junit.Encode(suites)
}
