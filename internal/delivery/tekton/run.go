package tekton

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

// TaskRuns is Tekton's kind for one run of a task.
var TaskRuns = kube.Kind{APIVersion: "tekton.dev/v1", Name: "TaskRun", Plural: "taskruns"}

// FunctionLabel names the function that an object is for. It is not the label of func's
// deployers, since Tekton would copy that to the pod, which a Service might then select.
const FunctionLabel = "fnpipe.dev/function"

const (
	loginsSuffix = "-registry"
	// endPatience is how long Tekton may take to see that a run is over.
	endPatience     = 5 * time.Second
	cleanUpPatience = 30 * time.Second
)

var errDeleted = errors.New("the TaskRun was deleted before it ended")

// Request is one run.
type Request struct {
	Client                    *kube.Client
	Namespace, ServiceAccount string
	Job                       Job
	// Files of the Source are uploaded, unless the job has a git URL.
	Source *project.Project
	Files  []string
	// Settings is for [SettingsFile]. Logins is a Docker configuration, and may be nil.
	// Both are kept in a Secret for as long as the run.
	Settings, Logins []byte
	// Log takes the steps' output.
	Log io.Writer
}

type run struct {
	Request
	name   string
	uid    types.UID
	task   *Task
	status taskStatus
	// waiting is the last reason that was printed.
	waiting string
}

type taskStatus struct {
	PodName    string
	Conditions kube.Conditions
	Results    []struct{ Name, Value string }
}

func (s taskStatus) outcome() crossplane.Condition { return s.Conditions.Get("Succeeded") }
func (s taskStatus) ended() bool {
	return s.outcome().Status == "True" || s.outcome().Status == "False"
}

// Run runs the job to its end, and returns the content of its [ResultFile], which a failed
// run may have too. It cancels the run when ctx ends, and always removes all that it made.
func Run(ctx context.Context, req Request) (result string, err error) {
	function := req.Source.Name
	r := &run{Request: req, name: fmt.Sprintf("%s-build-%s", strings.TrimRight(function[:min(len(function), 40)], "-"), strings.ToLower(rand.Text()[:8]))}
	r.Job.SettingsSecret = r.name
	if r.Logins != nil {
		r.Job.LoginsSecret = r.name + loginsSuffix
	}
	r.task = r.Job.Task()
	// An interrupted request might make the run without our learning of it.
	making, done := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
	defer done()
	if err := r.create(making); err != nil {
		return "", fmt.Errorf("cannot start the build: %w", err)
	}
	defer func() { err = errors.Join(err, r.cleanUp(ctx)) }()
	fmt.Fprintf(r.Log, "started the TaskRun %s in the namespace %s\n", r.name, r.Namespace)
	if err := r.createSecrets(making); err != nil {
		return "", fmt.Errorf("cannot start the build: %w", err)
	}
	err = r.follow(ctx)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	r.awaitEnd(ctx)
	for _, result := range r.status.Results {
		if result.Name == resultName {
			return result.Value, err
		}
	}
	return "", cmp.Or(err, errors.New("the build ended without a result"))
}

func (r *run) metadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{FunctionLabel: r.Source.Name}}
}

func (r *run) create(ctx context.Context) error {
	var made struct{ Metadata metav1.ObjectMeta }
	err := r.Client.Create(ctx, TaskRuns, r.Namespace, Object{
		"apiVersion": TaskRuns.APIVersion, "kind": TaskRuns.Name, "metadata": r.metadata(r.name),
		"spec": Object{"serviceAccountName": r.ServiceAccount, "taskSpec": r.task},
	}, &made)
	r.uid = made.Metadata.UID
	return err
}

// createSecrets follows the run, so that no Secret is ever without an owner. The pod waits for them.
func (r *run) createSecrets(ctx context.Context) error {
	create := func(name, key string, data []byte) error {
		metadata := r.metadata(name)
		metadata.OwnerReferences = []metav1.OwnerReference{{APIVersion: TaskRuns.APIVersion, Kind: TaskRuns.Name, Name: r.name, UID: r.uid}}
		return r.Client.Create(ctx, kube.Secrets, r.Namespace, Object{"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": Object{key: data}}, nil)
	}
	if r.Logins != nil {
		if err := create(r.Job.LoginsSecret, LoginsKey, r.Logins); err != nil {
			return err
		}
	}
	return create(r.name, SettingsKey, r.Settings)
}

func (r *run) refresh(ctx context.Context) error {
	var live struct{ Status taskStatus }
	if err := r.Client.Get(ctx, TaskRuns, r.Namespace, r.name, &live); kube.IsNotFound(err) {
		return errDeleted
	} else if err != nil {
		return err
	}
	r.status = live.Status
	return nil
}

func (r *run) cleanUp(ctx context.Context) error {
	interrupted := ctx.Err() != nil
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), cleanUpPatience)
	defer done()
	if interrupted && !r.status.ended() {
		fmt.Fprintf(r.Log, "cancelling the TaskRun %s\n", r.name)
		r.cancel(ctx)
	}
	if err := r.Client.Delete(ctx, TaskRuns, r.Namespace, r.name, r.uid); err != nil {
		return fmt.Errorf("cannot remove the run and its Secrets: %w\nDo so with: kubectl delete taskrun %s -n %s", err, r.name, r.Namespace)
	}
	// The garbage collector would get to these too, but may be far behind.
	for _, name := range []string{r.name + loginsSuffix, r.name} {
		_ = r.Client.Delete(ctx, kube.Secrets, r.Namespace, name, "")
	}
	return nil
}

// cancel has Tekton stop the pod. If it does not, deleting the run will.
func (r *run) cancel(ctx context.Context) {
	patch := Object{"spec": Object{"status": "TaskRunCancelled"}}
	if r.Client.Merge(ctx, TaskRuns, r.Namespace, r.name, patch) == nil {
		r.awaitEnd(ctx)
	}
}

func (r *run) awaitEnd(ctx context.Context) {
	ctx, done := context.WithTimeout(ctx, endPatience)
	defer done()
	_ = poll.Until(ctx, time.Second, func() (bool, error) { // what it does not learn, the caller does without
		err := r.refresh(ctx)
		return r.status.ended(), err
	})
}
