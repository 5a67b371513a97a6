package findings

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

// awkward is a report whose texts would break out of each format, in a folder below a repository's top.
func awkward(t *testing.T) Report {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir(".git", 0o777), os.Mkdir("deploy", 0o777)); err != nil {
		t.Fatal(err)
	}
	t.Chdir("deploy")
	return Report{Command: "render", Version: "v1", Packages: []Package{
		{Path: "ok", Status: Passed, Findings: []Finding{{Severity: Info, Rule: "set-labels", Message: "set 2"}}},
		{Path: "a,b", Status: Failed, Findings: []Finding{
			{Severity: Error, Rule: "starlark", Step: "x::y", File: "a,b/50% #1.yaml", Line: 3, Message: "100%\r\n::error::<b>{0} [a](1)\x00"},
			{Severity: Warning, Rule: RuleInput, Message: "odd", Resource: "Service web", Field: "spec.type"},
		}},
	}}
}

func encoded(t *testing.T, r Report, name string) []byte {
	t.Helper()
	encode, err := FormatOf(name)
	if err != nil {
		t.Fatal(err)
	}
	text, err := encode(r)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAnnotationsAreEscapedAndNamedFromTheTop(t *testing.T) {
	want := []string{
		"::error title=a%2Cb%3A x%3A%3Ay,file=deploy/a%2Cb/50%25 #1.yaml,line=3::100%25%0A::error::<b>{0} [a](1)\uFFFD",
		"::warning title=a%2Cb%3A input::odd (Service web spec.type)",
	}
	if got := awkward(t).Annotations(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONKeepsEverything(t *testing.T) {
	report := awkward(t)
	var got struct {
		Version  int
		Passed   bool
		Packages []Package
	}
	if err := json.Unmarshal(encoded(t, report, "r.JSON"), &got); err != nil || got.Version != 1 || got.Passed || !reflect.DeepEqual(got.Packages, report.Packages) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSARIF(t *testing.T) {
	got := strings.Join(strings.Fields(string(encoded(t, awkward(t), "r.sarif.json"))), " ")
	for _, want := range []string{
		`"uri": "deploy/a,b/50%25%20%231.yaml" }, "region": { "startLine": 3 }`, `"uri": "deploy/a,b" } }`,
		`{{0}} \\[a\\](1)`, `"rules": [ { "id": "starlark" }, { "id": "input" } ]`, `"ruleId": "input", "ruleIndex": 1`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	if got := string(encoded(t, Report{}, "r.sarif")); !strings.Contains(got, `"results": []`) {
		t.Errorf("null results would say that the tool did not run: %s", got)
	}
}

func TestJUnitHasACaseForEachPackage(t *testing.T) {
	var got struct {
		Tests    int      `xml:"tests,attr"`
		Failures []string `xml:"testsuite>testcase>failure"`
	}
	err := xml.Unmarshal(encoded(t, awkward(t), "r.xml"), &got)
	if err != nil || got.Tests != 2 || len(got.Failures) != 1 || !strings.HasPrefix(got.Failures[0], "a,b/50% #1.yaml:3: error: 100%") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFromErrorFindsThePlace(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("pkg", 0o777), os.WriteFile("pkg/a.yaml", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	wrapsTwo := fmt.Errorf("a.yaml: %w (%w)", os.ErrClosed, os.ErrInvalid)
	got := fmt.Sprint(FromError("pkg", errors.Join(errors.New("a.yaml:7:2: bad"), errors.Join(wrapsTwo), errors.New("host:80: refused"))))
	want := "[pkg/a.yaml:7: error: bad [input] pkg/a.yaml: error: file already closed (invalid argument) [input] error: host:80: refused [input]]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
