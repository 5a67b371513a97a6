//go:build e2e

package remote

import (
	"context"
	"log"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/kube"
)

type taskRun struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		ServiceAccountName, Status string
		TaskSpec                   struct {
			Results []struct{ Name string }
			Steps   []corev1.Container
			Volumes []corev1.Volume
		}
	}
	Status struct{ Conditions kube.Conditions }
}

// standInForTekton gives each TaskRun a pod in which its steps run in turn, and reports how that went.
func standInForTekton(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		runs, _ := kube.List[taskRun](ctx, api, tekton.TaskRuns, "", kube.Selector{})
		for _, run := range runs {
			if !slices.Contains([]string{"True", "False"}, run.Status.Conditions.Get("Succeeded").Status) {
				if err := reconcile(ctx, run); err != nil && !kube.IsNotFound(err) {
					log.Print(err)
				}
			}
		}
	}
}

func reconcile(ctx context.Context, run taskRun) error {
	pod := podFor(run)
	if run.Status.Conditions == nil {
		if err := cluster.Create(ctx, pod); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	if err := cluster.Get(ctx, client.ObjectKeyFromObject(pod), pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	outcome, reason, results := "Unknown", "Running", []tekton.Object{}
	switch {
	case run.Spec.Status == "TaskRunCancelled":
		outcome, reason = "False", run.Spec.Status
	case pod.Status.Phase == corev1.PodSucceeded:
		outcome, reason = "True", "Succeeded"
	case pod.Status.Phase == corev1.PodFailed:
		outcome, reason = "False", "Failed"
	}
	for _, last := range pod.Status.ContainerStatuses {
		if end := last.State.Terminated; end != nil && end.Message != "" {
			results = append(results, tekton.Object{"name": run.Spec.TaskSpec.Results[0].Name, "value": end.Message})
		}
	}
	status := tekton.Object{"podName": pod.Name, "results": results, "conditions": []tekton.Object{{"type": "Succeeded", "status": outcome, "reason": reason}}}
	return api.Merge(ctx, tekton.TaskRuns, pod.Namespace, run.Metadata.Name, tekton.Object{"status": status}, "status")
}

func podFor(run taskRun) *corev1.Pod {
	task, meta := run.Spec.TaskSpec, run.Metadata
	steps, last := slices.Clone(task.Steps), len(task.Steps)-1
	for i := range steps {
		steps[i].Name = "step-" + steps[i].Name
	}
	steps[last].TerminationMessagePath = "/tekton/results/" + task.Results[0].Name
	owner := metav1.OwnerReference{APIVersion: tekton.TaskRuns.APIVersion, Kind: tekton.TaskRuns.Name, Name: meta.Name, UID: meta.UID}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name + "-pod", Labels: meta.Labels, OwnerReferences: []metav1.OwnerReference{owner}},
		Spec: corev1.PodSpec{
			ServiceAccountName: run.Spec.ServiceAccountName, RestartPolicy: corev1.RestartPolicyNever,
			InitContainers: steps[:last], Containers: steps[last:], Volumes: task.Volumes,
		},
	}
}
