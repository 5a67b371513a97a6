package pac

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/kube"
)

// Repositories is the kind by which Pipelines-as-Code knows a git repository.
var Repositories = kube.Kind{APIVersion: group + "/v1alpha1", Name: "Repository", Plural: "repositories"}

const (
	managerLabel = "app.kubernetes.io/managed-by"
	// The Repository's annotations.
	functionsAnnotation = "fnpipe.dev/functions"
	targetAnnotation    = "fnpipe.dev/webhook-url"
	// The Secret's keys, which are those that Pipelines-as-Code assumes.
	tokenKey, secretKey = "provider.token", "webhook.secret"
)

// Registration is what a namespace has for a git repository: a Repository and its Secret.
type Registration struct {
	Webhook
	// Functions are those that a push deploys.
	Functions []string

	client          *kube.Client
	namespace       string
	resourceVersion string
}

// Load returns a repository's registration, which is empty if it has none.
func Load(ctx context.Context, client *kube.Client, namespace string, repository Repository) (*Registration, error) {
	r := &Registration{Webhook: Webhook{Repository: repository}, client: client, namespace: namespace}
	var live struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			GitProvider struct{ Type string } `json:"git_provider"`
		}
	}
	var secret corev1.Secret
	if err := cmp.Or(r.get(ctx, Repositories, r.Name(), &live, &live.Metadata), r.get(ctx, kube.Secrets, r.Name(), &secret, &secret.ObjectMeta)); err != nil {
		return nil, err
	}
	r.Provider, r.resourceVersion = cmp.Or(r.Provider, live.Spec.GitProvider.Type), live.Metadata.ResourceVersion
	r.Functions, r.Target = strings.Fields(live.Metadata.Annotations[functionsAnnotation]), live.Metadata.Annotations[targetAnnotation]
	r.Token, r.Secret = string(secret.Data[tokenKey]), string(secret.Data[secretKey])
	return r, nil
}

// RepositoriesOf returns those whose pushes deploy a function.
func RepositoriesOf(ctx context.Context, client *kube.Client, namespace, function string) (found []Repository, err error) {
	if served, err := client.Serves(ctx, Repositories); !served || err != nil {
		return nil, err
	}
	type registered struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ URL string }
	}
	all, err := kube.List[registered](ctx, client, Repositories, namespace, kube.Selector{Labels: managerLabel + "=" + kube.FieldManager})
	for _, r := range all {
		if slices.Contains(strings.Fields(r.Metadata.Annotations[functionsAnnotation]), function) {
			repository, err := ParseRepository(r.Spec.URL, "")
			if err != nil {
				return nil, err
			}
			found = append(found, repository)
		}
	}
	return found, err
}

// get reads an object if it is there, and refuses one that is not fnpipe's. metadata is a part of into.
func (r *Registration) get(ctx context.Context, kind kube.Kind, name string, into any, metadata *metav1.ObjectMeta) error {
	err := r.client.Get(ctx, kind, r.namespace, name, into)
	if kube.IsNotFound(err) {
		return nil
	} else if err == nil && metadata.Labels[managerLabel] != kube.FieldManager {
		return fmt.Errorf("the %s %s in the namespace %s is not fnpipe's", kind.Name, name, r.namespace)
	}
	return err
}

// CheckInstalled says how to install Pipelines-as-Code, if the cluster lacks it.
func CheckInstalled(ctx context.Context, client *kube.Client) error {
	served, err := client.Serves(ctx, Repositories)
	if err == nil && !served {
		err = errors.New("the cluster has no Pipelines-as-Code\nInstall it as https://pipelinesascode.com says, or write only the file with --config-local")
	}
	return err
}

// ControllerURL returns the address that the installation gives for its webhooks, or "".
func ControllerURL(ctx context.Context, client *kube.Client) string {
	for _, namespace := range []string{"pipelines-as-code", "openshift-pipelines", "tekton-pipelines"} {
		var info struct{ Data map[string]string }
		if client.Get(ctx, kube.ConfigMaps, namespace, "pipelines-as-code-info", &info) == nil {
			return info.Data["controller-url"]
		}
	}
	return ""
}

func metadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{managerLabel: kube.FieldManager}}
}

// Add applies the Repository and its Secret, with one more function.
func (r *Registration) Add(ctx context.Context, function string) error {
	r.Functions = slices.Compact(slices.Sorted(slices.Values(append(r.Functions, function))))
	owner, err := r.applyRepository(ctx)
	if err != nil {
		return err
	}
	return r.applySecret(ctx, r.Name(), owner, map[string][]byte{tokenKey: []byte(r.Token), secretKey: []byte(r.Secret)})
}

// Admitted says why the cluster would refuse the Repository, as it does if another namespace has one for the URL.
func (r *Registration) Admitted(ctx context.Context) error {
	if err := r.client.Admits(ctx, Repositories, r.namespace, r.Name(), r.repository()); err != nil {
		return fmt.Errorf("cannot apply the Repository %s: %w", r.Name(), err)
	}
	return nil
}

func (r *Registration) repository() tekton.Object {
	meta := metadata(r.Name())
	meta.Annotations = map[string]string{functionsAnnotation: strings.Join(r.Functions, " "), targetAnnotation: r.Target}
	meta.ResourceVersion = r.resourceVersion // or another's function might drop out of the list
	provider := tekton.Object{
		"type": r.Provider, "secret": tekton.Object{"name": r.Name(), "key": tokenKey}, "webhook_secret": tekton.Object{"name": r.Name(), "key": secretKey},
	}
	if !r.isPublic() {
		provider["url"] = r.Site
	}
	return tekton.Object{
		"apiVersion": Repositories.APIVersion, "kind": Repositories.Name, "metadata": meta,
		"spec": tekton.Object{"url": r.URL(), "git_provider": provider},
	}
}

func (r *Registration) applyRepository(ctx context.Context) (metav1.OwnerReference, error) {
	var applied struct{ Metadata metav1.ObjectMeta }
	if err := r.client.Apply(ctx, Repositories, r.namespace, r.Name(), r.repository(), &applied); err != nil {
		return metav1.OwnerReference{}, fmt.Errorf("cannot apply the Repository %s: %w", r.Name(), err)
	}
	r.resourceVersion = applied.Metadata.ResourceVersion
	return metav1.OwnerReference{APIVersion: Repositories.APIVersion, Kind: Repositories.Name, Name: r.Name(), UID: applied.Metadata.UID}, nil
}

func (r *Registration) applySecret(ctx context.Context, name string, owner metav1.OwnerReference, data map[string][]byte) error {
	meta := metadata(name)
	meta.OwnerReferences = []metav1.OwnerReference{owner}
	return r.client.Apply(ctx, kube.Secrets, r.namespace, name, tekton.Object{"apiVersion": "v1", "kind": "Secret", "metadata": meta, "data": data}, nil)
}

// Remove takes a function off the list, and with the last one, the Repository and its Secret.
func (r *Registration) Remove(ctx context.Context, function string) error {
	if r.Functions = r.Others(function); len(r.Functions) > 0 {
		_, err := r.applyRepository(ctx)
		return err
	}
	return errors.Join(r.client.Delete(ctx, Repositories, r.namespace, r.Name(), ""), r.client.Delete(ctx, kube.Secrets, r.namespace, r.Name(), ""))
}

// Others returns the functions but one.
func (r *Registration) Others(function string) []string {
	return slices.DeleteFunc(slices.Clone(r.Functions), func(name string) bool { return name == function })
}

// LoginsSecret names the Secret in which a function's pipeline has a copy of its author's registry credentials.
func LoginsSecret(function string) string { return function + "-on-push-registry" }

// SetLogins writes a function's [LoginsSecret] or, given nil, deletes it.
func (r *Registration) SetLogins(ctx context.Context, function string, logins []byte) error {
	name := LoginsSecret(function)
	var live struct{ Metadata metav1.ObjectMeta }
	if err := r.get(ctx, kube.Secrets, name, &live, &live.Metadata); err != nil {
		return err
	}
	if logins == nil {
		return r.client.Delete(ctx, kube.Secrets, r.namespace, name, "")
	}
	owner, err := r.applyRepository(ctx)
	if err != nil {
		return err
	}
	return r.applySecret(ctx, name, owner, map[string][]byte{tekton.LoginsKey: logins})
}
