package v1alpha1

// The name and kind of the trust policy in the user's config folder.
const (
	TrustPolicyFileName = "trust.yaml"
	TrustPolicyKind     = "TrustPolicy"
)

// TrustPolicy says whose signatures are accepted for which sources.
type TrustPolicy struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Rules with the longest matching source apply, and any one of those may accept.
	Rules []TrustRule `json:"rules"`
}

// TrustRule names one signer. It has either PublicKey or Keyless.
type TrustRule struct {
	// Source is a URL or an image repository, and covers what lies below it. "*" covers everything.
	Source string `json:"source"`
	// PublicKey is a PEM text, or a file's path relative to the policy.
	PublicKey string         `json:"publicKey,omitempty"`
	Keyless   *KeylessSigner `json:"keyless,omitempty"`
}

// KeylessSigner is an identity that Sigstore's certificate authority vouches for.
type KeylessSigner struct {
	// Issuer is the URL of the OpenID provider.
	Issuer string `json:"issuer"`
	// Identity is the certificate's subject. IdentityRegexp, its alternative, must match all of it.
	Identity       string `json:"identity,omitempty"`
	IdentityRegexp string `json:"identityRegexp,omitempty"`
	// TrustedRoot is the path of a Sigstore trusted root, relative to the policy.
	// The default is that of the public Sigstore service.
	TrustedRoot string `json:"trustedRoot,omitempty"`
}
