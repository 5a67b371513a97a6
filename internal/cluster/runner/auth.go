package runner

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

const (
	// admissionTTL is how long a revoked caller may still be let in.
	admissionTTL = time.Minute
	// refusalTTL keeps a caller who insists from loading the API server.
	refusalTTL  = 2 * time.Second
	maxVerdicts = 4096
)

// doorkeeper asks Kubernetes who a caller is, and whether they may use the runner.
type doorkeeper struct {
	api       client.Writer
	namespace string
	verdicts  *cache.LRUExpireCache // of error, by the credential's hash
}

func newDoorkeeper(api client.Writer, namespace string) *doorkeeper {
	return &doorkeeper{api: api, namespace: namespace, verdicts: cache.NewLRUExpireCache(maxVerdicts)}
}

func (d *doorkeeper) admit(ctx context.Context) error {
	if certificate := verifiedCertificate(ctx); certificate != nil {
		return d.remember("certificate "+string(certificate.Raw), func() error {
			return d.authorize(ctx, authenticationv1.UserInfo{Username: certificate.Subject.CommonName, Groups: certificate.Subject.Organization})
		})
	}
	token, _ := strings.CutPrefix(header(ctx, "authorization"), "Bearer ")
	if token == "" {
		return status.Errorf(codes.Unauthenticated, "give a client certificate, or a ServiceAccount's token for the audience %q", runnerapi.Name)
	}
	return d.remember("token "+token, func() error { return d.review(ctx, token) })
}

func verifiedCertificate(ctx context.Context) *x509.Certificate {
	if caller, ok := peer.FromContext(ctx); ok {
		if info, ok := caller.AuthInfo.(credentials.TLSInfo); ok && len(info.State.VerifiedChains) > 0 {
			return info.State.VerifiedChains[0][0]
		}
	}
	return nil
}

func (d *doorkeeper) remember(credential string, decide func() error) error {
	key := sha256.Sum256([]byte(credential))
	if verdict, known := d.verdicts.Get(key); known {
		err, _ := verdict.(error)
		return err
	}
	err := decide()
	if err == nil {
		d.verdicts.Add(key, nil, admissionTTL)
	} else if status.Code(err) != codes.Unavailable {
		d.verdicts.Add(key, err, refusalTTL)
	}
	return err
}

// review demands our own audience, so that no token the runner sees is good for the API server.
func (d *doorkeeper) review(ctx context.Context, token string) error {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{runnerapi.Name}}}
	if err := d.api.Create(ctx, review); err != nil {
		return status.Errorf(codes.Unavailable, "cannot review the token: %v", err)
	}
	if !review.Status.Authenticated || !slices.Contains(review.Status.Audiences, runnerapi.Name) {
		return status.Errorf(codes.Unauthenticated, "the token is not valid for the audience %q", runnerapi.Name)
	}
	return d.authorize(ctx, review.Status.User)
}

func (d *doorkeeper) authorize(ctx context.Context, user authenticationv1.UserInfo) error {
	if user.Username == "" {
		return status.Error(codes.Unauthenticated, "the client certificate has no common name")
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: d.namespace, Verb: "use", Group: v1alpha1.Group, Resource: "runners"},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := d.api.Create(ctx, review); err != nil {
		return status.Errorf(codes.Unavailable, "cannot review the caller's access: %v", err)
	}
	if !review.Status.Allowed {
		return status.Errorf(codes.PermissionDenied, "%s may not use the runner; bind it to the Role fnpipe-caller in %s", user.Username, d.namespace)
	}
	return nil
}
