package objects

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/cluster/controller/outcome"
)

// These checks are for an Object that has no grant.

// checkOwnSecret checks the Secret that the manifest names.
func (r *run) checkOwnSecret(desired, live *unstructured.Unstructured, ours bool) error {
	writes := r.object.Spec.Allows(cluster.ActionCreate) || r.object.Spec.Allows(cluster.ActionUpdate)
	if writes && isToken(desired) {
		return outcome.Blocked(outcome.AccessDenied, "a Secret of type %s is a credential for the cluster, so it needs a ProviderConfig or ClusterProviderConfig in spec.providerConfigRef", desired.Object["type"])
	}
	if live == nil || ours && !isToken(live) {
		return nil
	}
	err := r.checkSecret(live)
	if err != nil && !ours && r.altersExisting() {
		return r.uninvited(live)
	}
	return err
}

// checkSecret refuses a Secret that the Object did not make, unless the Secret says that it may read it.
func (r *run) checkSecret(secret *unstructured.Unstructured) error {
	made := r.isMarked(secret) || r.isManaged(secret) || metav1.IsControlledBy(secret, r.object)
	// The cluster fills a token in, so no Object made that.
	if made && !isToken(secret) || r.invitedBy(secret, cluster.ShareAnnotation) {
		return nil
	}
	return outcome.Blocked(outcome.AccessDenied, "this Object did not make Secret %s; to let it read that, annotate it with %s=Object/%s",
		secret.GetName(), cluster.ShareAnnotation, r.object.Name)
}

func isToken(secret *unstructured.Unstructured) bool {
	secretType, _ := secret.Object["type"].(string)
	return secretType == string(corev1.SecretTypeServiceAccountToken) || secretType == string(corev1.SecretTypeBootstrapToken)
}

// learnSecrets is only for what the Object may read, or a redacted message would confirm a guess.
func (r *run) learnSecrets(found *unstructured.Unstructured) {
	if found != nil {
		r.secrets.AddMap(found.Object)
	}
}
