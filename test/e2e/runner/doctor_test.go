//go:build e2e

package runner

import (
	"regexp"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestDoctor(t *testing.T) {
	for namespace, want := range map[string]string{
		shared.System: `(?s)Kubernetes +ok +v1\..*runner +(ok|limited) +[1-9] of \d replicas are ready.*Tekton`,
		"default":     `runner +missing +not in the namespace default\n +-> run "kubectl apply -k`,
	} {
		output, err := cli(t, "", nil, "doctor", "--runner-namespace", namespace)
		e2e.Check(t, err)
		if !regexp.MustCompile(want).MatchString(output) {
			t.Errorf("for the namespace %s, want %s in:\n%s", namespace, want, output)
		}
	}
}
