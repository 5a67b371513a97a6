package compose

import (
	"context"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// MissingSecretError is the failure to find the Secret of a step's credentials.
type MissingSecretError struct {
	Credentials string
	Secret      crossplane.SecretReference
}

func (e *MissingSecretError) Error() string {
	return fmt.Sprintf("the credentials %q need the Secret %s/%s, which was not found", e.Credentials, e.Secret.Namespace, e.Secret.Name)
}

func (r *run) credentials(ctx context.Context, specs []crossplane.Credential) (map[string]*fnv1.Credentials, error) {
	credentials := make(map[string]*fnv1.Credentials, len(specs))
	for _, spec := range specs {
		if spec.Source != "Secret" || spec.SecretRef == nil {
			continue
		}
		missing := &MissingSecretError{Credentials: spec.Name, Secret: *spec.SecretRef}
		if r.Secrets == nil {
			return nil, missing
		}
		data, found, err := r.Secrets.ReadSecret(ctx, spec.SecretRef.Namespace, spec.SecretRef.Name)
		if err != nil {
			return nil, fmt.Errorf("cannot read the credentials %q: %w", spec.Name, err)
		} else if !found {
			return nil, missing
		}
		credentials[spec.Name] = &fnv1.Credentials{Source: &fnv1.Credentials_CredentialData{CredentialData: &fnv1.CredentialData{Data: data}}}
	}
	return credentials, nil
}
