package chart

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	alerts     = config + "/monitoring/alerts.yaml"
	alertTests = config + "/monitoring/alerts_test.yaml"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	for _, match := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, alerts), -1) {
		if !strings.Contains(read(t, alertTests), "alertname: "+match[1]+"\n") || !strings.Contains(read(t, "../../docs/operating.md"), "`"+match[1]+"`") {
			t.Errorf("%s needs a test in which it fires, and a line in the manual", match[1])
		}
	}
	run(t, "promtool", "check", "rules", alerts)
	run(t, "promtool", "test", "rules", alertTests)
}

// declarations returns, for each metric of the servers, the source from its name to the end of its labels.
func declarations(t *testing.T) map[string]string {
	found, pattern := map[string]string{}, regexp.MustCompile(`(?s)"(fnpipe_\w+)", (?:Help: )?"[^"]*".*?\)`)
	for _, root := range []string{"../../cmd/fnpipe-cluster", "../../internal/cluster"} {
		if err := filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
			if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				for _, match := range pattern.FindAllStringSubmatch(read(t, name), -1) {
					found[match[1]] = match[0]
				}
			}
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func TestAlertsUseMetricsAndLabelsThatExist(t *testing.T) {
	declared := declarations(t)
	// The series of the rules' tests have every label that a rule selects or groups by.
	uses := regexp.MustCompile(`(fnpipe_\w+)(?:\{([^}]*)\})?`).FindAllStringSubmatch(read(t, alerts)+read(t, alertTests), -1)
	for _, use := range uses {
		if declared[use[1]] == "" {
			t.Errorf("no server has the metric %s", use[1])
		}
		for _, label := range regexp.MustCompile(`(\w+)=`).FindAllStringSubmatch(use[2], -1) {
			if label[1] != "job" && !strings.Contains(declared[use[1]], `"`+label[1]+`"`) {
				t.Errorf("%s has no label %s", use[1], label[1])
			}
		}
	}
	if len(uses) == 0 {
		t.Error("the rules use no metric")
	}
}
