package ignore

import (
	"strings"
	"testing"
)

func TestIgnores(t *testing.T) {
	rules, err := Parse("# note\r\n*.json\r\n!keep.json\r\n/top.yaml\r\nbuild/\r\ndocs/**/*.yaml\r\ngen/**\r\n!gen/a.yaml\r\n{a}.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"a.json": true, "x/a.json": true, "x/keep.json": false,
		"top.yaml": true, "x/top.yaml": false,
		"build/": true, "x/build/": true, "build": false,
		"docs/a.yaml": true, "docs/x/y/a.yaml": true, "x/docs/a.yaml": false,
		"gen/": false, "gen/b.yaml": true, "gen/a.yaml": false,
		"{a}.yaml": true, "a.yaml": false,
	} {
		file, isDir := strings.CutSuffix(name, "/")
		if got := rules.Ignores(file, isDir); got != want {
			t.Errorf("Ignores(%q) = %v, want %v", name, got, want)
		}
	}
	if _, err := Parse("ok\n[a"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a malformed pattern gave %v", err)
	}
}
