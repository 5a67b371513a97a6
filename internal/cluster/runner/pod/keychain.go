package pod

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// pullSecrets is a keychain of the credentials that a node would use.
type pullSecrets func(context.Context) ([]corev1.Secret, error)

// templateSecrets reads the pod template's imagePullSecrets. Like the kubelet, it passes over one that is missing.
func (e *Executor) templateSecrets(ctx context.Context) (secrets []corev1.Secret, err error) {
	for _, ref := range e.current().pod.Spec.ImagePullSecrets {
		var secret corev1.Secret
		if err := e.api.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: ref.Name}, &secret); err == nil {
			secrets = append(secrets, secret)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return secrets, nil
}

func (p pullSecrets) Resolve(target authn.Resource) (authn.Authenticator, error) {
	return p.ResolveContext(context.Background(), target)
}

// ResolveContext takes the longest entry that matches.
func (p pullSecrets) ResolveContext(ctx context.Context, target authn.Resource) (authn.Authenticator, error) {
	secrets, err := p(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read a pull secret: %w", err)
	}
	best, longest := authn.Anonymous, 0
	for _, secret := range secrets {
		var config struct{ Auths map[string]authn.AuthConfig }
		if text, legacy := secret.Data[corev1.DockerConfigKey]; legacy {
			err = json.Unmarshal(text, &config.Auths)
		} else {
			err = json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config)
		}
		if err != nil {
			return nil, fmt.Errorf("the pull secret %s has no valid %s", secret.Name, corev1.DockerConfigJsonKey)
		}
		if login, fit := registry.Closest(config.Auths, target.String()); fit > longest {
			best, longest = authn.FromConfig(login), fit
		}
	}
	return best, nil
}
