//go:build e2e

package composite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// applyExample applies files of examples/cronjob in the world's own group and namespace.
func (w *world) applyExample(schedule string, files ...string) {
	w.Helper()
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(e2e.Root(), "examples", "cronjob", file))
		must(w, err)
		w.apply(strings.NewReplacer(
			"tasks.example.org", "$GROUP", "namespace: default", "namespace: $NAME",
			"image: busybox", "image: "+install.Registry+"/busybox", "* * * * *", schedule,
		).Replace(string(text)))
	}
}

func TestTheExampleShowsEachJobsOutcome(t *testing.T) {
	t.Parallel()
	w := deployedWorld(t)
	w.applyExample("@every 10s", "rbac.yaml", "definition.yaml", "composition.yaml", "tasks.yaml")
	for name, outcome := range map[string]string{"backup": "Succeeded", "broken": "Failed"} {
		task := w.ref(w.group+"/v1", "ScheduledTask", name)
		w.awaitCondition(task, "Ready", "True")
		w.awaitThat(task, "{.status.jobs.*}", outcome, func(got string) bool { return strings.Contains(got, outcome) })

		// Once no more Jobs start, the status has just those that there are.
		w.patch(task, `{spec: {schedule: "0 0 29 2 *"}}`)
		e2e.Eventually(t, func() error {
			var jobs []string
			for _, job := range w.list("batch/v1", "Job") {
				if strings.HasPrefix(job.GetName(), name) {
					jobs = append(jobs, fmt.Sprintf("%q:%q", job.GetName(), outcome))
				}
			}
			if got, want := w.get(task, "{.status.jobs}"), "{"+strings.Join(jobs, ",")+"}"; got != want || len(jobs) == 0 {
				return fmt.Errorf("%s shows %s, want %s", name, got, want)
			}
			return nil
		})
		w.delete(task)
		w.awaitGone(task, w.ref("batch/v1", "CronJob", name), w.ref("fnpipe.dev/v1alpha1", "ObservedObjectCollection", name))
	}
}
