package testrun

import (
	"encoding/xml"
	"fmt"
	"strings"
	"time"
)

type junitSuite struct {
	XMLName  xml.Name
	Name     string       `xml:"name,attr,omitempty"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Time     string       `xml:"time,attr"`
	Suites   []junitSuite `xml:"testsuite"`
	Cases    []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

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
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	all, total := junitSuite{XMLName: xml.Name{Local: "testsuites"}}, time.Duration(0)
	for _, f := range files {
		failed, took := f.Sum()
		suite := junitSuite{XMLName: xml.Name{Local: "testsuite"}, Name: f.Path, Tests: len(f.Results), Failures: failed, Time: seconds(took)}
		for _, result := range f.Results {
			c := junitCase{Name: result.Name, Class: f.Path, Time: seconds(result.Duration), Output: strings.Join(result.Notes, "\n")}
			if len(result.Failures) > 0 {
				first, _, _ := strings.Cut(result.Failures[0], "\n")
				c.Failure = &junitFailure{Message: first, Text: strings.Join(result.Failures, "\n")}
			}
			suite.Cases = append(suite.Cases, c)
		}
		all.Suites, all.Tests, all.Failures, total = append(all.Suites, suite), all.Tests+suite.Tests, all.Failures+failed, total+took
	}
	all.Time = seconds(total)
	data, err := xml.MarshalIndent(all, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}
