package trust

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/verify"
)

// MaxBundle is the size of the largest signature that is read.
const MaxBundle = 4 << 20

// Proof is an accepted signature.
type Proof struct {
	// Signer is a key's fingerprint, or an identity and its issuer.
	Signer string
	// Subjects maps each file that an attestation names to its digest. A plain signature names none.
	Subjects map[string]string
	// Annotations are what the signer said of an image, as with "cosign sign -a".
	Annotations map[string]string

	predicateType string
}

// VerifyFile checks a Sigstore bundle, which holds a signature or an attestation, for a file's digest.
func (p *Policy) VerifyFile(ctx context.Context, url, digest string, bundleJSON []byte) (Proof, error) {
	signers, err := p.signersFor(ctx, url)
	if err != nil {
		return Proof{}, err
	}
	return verifyJSON(signers, bundleJSON, digest)
}

func verifyJSON(signers []signer, bundleJSON []byte, digest string) (Proof, error) {
	var b bundle.Bundle
	if err := b.UnmarshalJSON(bundleJSON); err != nil {
		return Proof{}, fmt.Errorf("the signature is not a Sigstore bundle: %w", err)
	}
	return verifyBundle(signers, &b, digest)
}

func verifyBundle(signers []signer, b *bundle.Bundle, digest string) (Proof, error) {
	algorithm, sum, _ := strings.Cut(digest, ":")
	raw, err := hex.DecodeString(sum)
	if err != nil {
		return Proof{}, fmt.Errorf("digest %q: %w", digest, err)
	}
	var errs []error
	for _, s := range signers {
		result, err := s.verifier.Verify(b, verify.NewPolicy(verify.WithArtifactDigest(algorithm, raw), s.is))
		if err == nil {
			return proofOf(s, result, digest), nil
		}
		errs = append(errs, err)
	}
	return Proof{}, fmt.Errorf("the trust policy does not accept the signature: %w", errors.Join(errs...))
}

func proofOf(s signer, result *verify.VerificationResult, digest string) Proof {
	proof := Proof{Signer: s.key, Subjects: map[string]string{}, Annotations: map[string]string{}, predicateType: result.Statement.GetPredicateType()}
	if certificate := result.Signature.Certificate; certificate != nil {
		proof.Signer = fmt.Sprintf("%s (%s)", certificate.SubjectAlternativeName, certificate.Issuer)
	}
	for _, subject := range result.Statement.GetSubject() {
		subjectDigest := "sha256:" + subject.GetDigest()["sha256"]
		proof.Subjects[subject.GetName()] = subjectDigest
		if subjectDigest == digest {
			for key, value := range subject.GetAnnotations().GetFields() {
				proof.Annotations[key] = value.GetStringValue()
			}
		}
	}
	return proof
}
