// Package junit writes the XML in which CI services take test results.
package junit

import (
	"encoding/xml"
	"fmt"
	"strings"
	"time"
)

// Suite is a group of cases.
type Suite struct {
	Name  string
	Cases []Case
}

// Case has failed if it has any failures. Notes are shown either way.
type Case struct {
	Name            string
	Duration        time.Duration
	Failures, Notes []string
}

type xmlSuite struct {
	XMLName  xml.Name
	Name     string     `xml:"name,attr,omitempty"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Time     string     `xml:"time,attr"`
	Suites   []xmlSuite `xml:"testsuite"`
	Cases    []xmlCase  `xml:"testcase"`
}

type xmlCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *xmlFailure `xml:"failure"`
	Output  string      `xml:"system-out,omitempty"`
}

type xmlFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Encode returns a whole report.
func Encode(suites []Suite) ([]byte, error) {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	all, total := xmlSuite{XMLName: xml.Name{Local: "testsuites"}}, time.Duration(0)
	for _, s := range suites {
		suite, took := xmlSuite{XMLName: xml.Name{Local: "testsuite"}, Name: s.Name, Tests: len(s.Cases)}, time.Duration(0)
		for _, c := range s.Cases {
			written := xmlCase{Name: c.Name, Class: s.Name, Time: seconds(c.Duration), Output: strings.Join(c.Notes, "\n")}
			if len(c.Failures) > 0 {
				first, _, _ := strings.Cut(c.Failures[0], "\n")
				written.Failure = &xmlFailure{Message: first, Text: strings.Join(c.Failures, "\n")}
				suite.Failures++
			}
			suite.Cases, took = append(suite.Cases, written), took+c.Duration
		}
		suite.Time = seconds(took)
		all.Suites, all.Tests, all.Failures, total = append(all.Suites, suite), all.Tests+suite.Tests, all.Failures+suite.Failures, total+took
	}
	all.Time = seconds(total)
	data, err := xml.MarshalIndent(all, "", "  ")
	return []byte(xml.Header + string(data) + "\n"), err
}
