package tekton

import (
	"context"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/kube"
)

// DefaultServiceAccount is the account that [Roles] makes.
const DefaultServiceAccount = "fnpipe-builder"

// rule is what the deploying step does with one kind.
type rule struct {
	kind  kube.Kind
	verbs []string
}

func rules() []rule {
	read, write := []string{"get", "list"}, []string{"get", "list", "create", "patch", "delete"}
	return []rule{
		{kube.Deployments, write},
		{kube.Services, write},
		{kube.KnativeServices, write},
		{kube.Triggers, write},
		{kube.FunctionConfigs, write},
		// The rest tell why a function is not ready.
		{kube.Pods, read},
		{kube.Kind{APIVersion: "v1", Plural: "pods/log"}, []string{"get"}},
		{kube.Events, read},
	}
}

func (r rule) group() string {
	if group, _, found := strings.Cut(r.kind.APIVersion, "/"); found {
		return group
	}
	return ""
}

// Roles returns a ServiceAccount that may deploy functions in the namespace that it is applied to.
func Roles(account string) []Object {
	const rbac = "rbac.authorization.k8s.io"
	var granted []Object
	for _, r := range rules() {
		granted = append(granted, Object{"apiGroups": []string{r.group()}, "resources": []string{r.kind.Plural}, "verbs": r.verbs})
	}
	metadata := Object{"name": account}
	return []Object{
		{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
		{"apiVersion": rbac + "/v1", "kind": "Role", "metadata": metadata, "rules": granted},
		{
			"apiVersion": rbac + "/v1", "kind": "RoleBinding", "metadata": metadata,
			"roleRef":  Object{"apiGroup": rbac, "kind": "Role", "name": account},
			"subjects": []Object{{"kind": "ServiceAccount", "name": account}},
		},
	}
}

func howToGrant(account, namespace string) string {
	if account == DefaultServiceAccount {
		account = ""
	}
	return fmt.Sprintf("%s | kubectl apply -n %s -f -", strings.TrimSpace("fnpipe remote rbac "+account), namespace)
}

var accessReviews = kube.Kind{APIVersion: "authorization.k8s.io/v1", Plural: "selfsubjectaccessreviews"}

// CheckAccess says which of [Roles]' rights the client lacks, among the kinds that the cluster has.
// A step calls it, since everyone may ask about themselves, and few about others.
func CheckAccess(ctx context.Context, c *kube.Client, account string) error {
	var lacks []string
	for _, r := range rules() {
		if served, err := c.Serves(ctx, r.kind); err != nil {
			return err
		} else if !served {
			continue
		}
		var verbs []string
		for _, verb := range r.verbs {
			resource, subresource, _ := strings.Cut(r.kind.Plural, "/")
			attributes := Object{"namespace": c.Namespace, "verb": verb, "group": r.group(), "resource": resource, "subresource": subresource}
			var review struct{ Status struct{ Allowed bool } }
			if err := c.Create(ctx, accessReviews, "", Object{"spec": Object{"resourceAttributes": attributes}}, &review); err != nil {
				return err
			} else if !review.Status.Allowed {
				verbs = append(verbs, verb)
			}
		}
		if len(verbs) > 0 {
			lacks = append(lacks, strings.Join(verbs, ", ")+" "+strings.TrimSuffix(r.kind.Plural+"."+r.group(), "."))
		}
	}
	if len(lacks) > 0 {
		return fmt.Errorf("the ServiceAccount %s could not deploy the function, as it may not %s\nLet it with: %s", account, strings.Join(lacks, "; "), howToGrant(account, c.Namespace))
	}
	return nil
}

// CheckCluster says what the cluster lacks for a run, as far as the user may see. It
// returns the account's pull secrets. secret, unless it is empty, must exist.
func CheckCluster(ctx context.Context, c *kube.Client, namespace, account, secret string) (pullSecrets []string, err error) {
	if served, err := c.Serves(ctx, TaskRuns); err != nil {
		return nil, err
	} else if !served {
		return nil, fmt.Errorf("the cluster has no Tekton Pipelines (%s), which a remote build needs\nInstall it as https://tekton.dev/docs/installation/pipelines/ says, or build on this machine", TaskRuns.APIVersion)
	}
	var found struct{ ImagePullSecrets []struct{ Name string } }
	if err := c.Get(ctx, kube.ServiceAccounts, namespace, account, &found); kube.IsNotFound(err) {
		return nil, fmt.Errorf("the namespace %s has no ServiceAccount %s, as which the build would deploy\nMake it with: %s", namespace, account, howToGrant(account, namespace))
	} else if err != nil && !kube.IsForbidden(err) {
		return nil, err
	}
	if secret != "" && kube.IsNotFound(c.Get(ctx, kube.Secrets, namespace, secret, nil)) {
		return nil, fmt.Errorf("the namespace %s has no Secret %s\nMake it with: kubectl create secret docker-registry %[2]s -n %[1]s", namespace, secret)
	}
	for _, ref := range found.ImagePullSecrets {
		pullSecrets = append(pullSecrets, ref.Name)
	}
	return pullSecrets, nil
}
