package trust

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/registry"
)

// The annotations by which a signer says what an image is.
const (
	FunctionAnnotation = "function"
	VersionAnnotation  = "version"
)

const (
	bundleType      = "application/vnd.dev.sigstore.bundle"
	signPredicate   = "https://sigstore.dev/cosign/sign/v1"
	legacySignature = "dev.cosignproject.cosign/signature"
	maxSignatures   = 64
)

// VerifyImage checks that an image's digest is signed as the policy demands, with
// a bundle that refers to it or, for a public key, under cosign's older ".sig" tag.
// It refuses a signature whose annotations name another function, or a version
// that the image's tag does not admit.
func (p *Policy) VerifyImage(ctx context.Context, client *registry.Client, image function.Reference) (Proof, error) {
	signers, err := p.signersFor(ctx, image.Repository)
	if err != nil {
		return Proof{}, err
	}
	var best *Proof
	err = client.Try(image.Repository+"@"+image.Digest, func(ref name.Reference) error {
		s := search{image: image, signers: signers, repository: ref.Context(), options: client.Options(ctx)}
		s.referrers()
		if s.best == nil {
			s.legacyTag()
		}
		if best = s.best; best == nil {
			return cmp.Or(s.refusal, errors.New("it has no signature, and the trust policy demands one"))
		}
		return nil
	})
	if err != nil {
		return Proof{}, fmt.Errorf("%s is not trusted: %w", image, err)
	}
	return *best, nil
}

// search looks through one repository's signatures for an image.
type search struct {
	image      function.Reference
	signers    []signer
	repository name.Repository
	options    []remote.Option

	best    *Proof
	refusal error
}

// consider keeps the accepted signature that says the most.
func (s *search) consider(proof Proof, err error) {
	id, version, tag := proof.Annotations[FunctionAnnotation], proof.Annotations[VersionAnnotation], s.image.Tag
	switch {
	case err != nil:
		s.refusal = cmp.Or(s.refusal, err)
	case id != "" && id != s.image.ID:
		s.refusal = fmt.Errorf("it is signed as the function %q", id)
	case version != "" && !tag.IsLiteral() && !tag.Admits(version):
		s.refusal = fmt.Errorf("it is signed as the release %q, not %s", version, tag)
	case s.best == nil || id != "" && version != "":
		s.best = &proof
	}
}

func (s *search) referrers() {
	index, err := remote.Referrers(s.repository.Digest(s.image.Digest), s.options...)
	var list *v1.IndexManifest
	if err == nil {
		list, err = index.IndexManifest()
	}
	if err != nil {
		s.refusal = err
		return
	}
	// Not every registry reports a referrer's artifact type, so each one is opened.
	for _, referrer := range list.Manifests[:min(len(list.Manifests), maxSignatures)] {
		for _, layer := range s.layers(s.repository.Digest(referrer.Digest.String())) {
			if strings.HasPrefix(string(layer.MediaType), bundleType) {
				s.consider(s.verifyReferrer(layer))
			}
		}
	}
}

func (s *search) verifyReferrer(layer v1.Descriptor) (Proof, error) {
	text, err := s.blob(layer)
	if err != nil {
		return Proof{}, err
	}
	proof, err := verifyJSON(s.signers, text, s.image.Digest)
	if err == nil && proof.predicateType != "" && proof.predicateType != signPredicate {
		// A report about an image, such as a failed scan, is no approval of it.
		err = fmt.Errorf("it has an attestation of type %s, but no signature", proof.predicateType)
	}
	return proof, err
}

func (s *search) legacyTag() {
	for _, layer := range s.layers(s.repository.Tag(strings.Replace(s.image.Digest, ":", "-", 1) + ".sig")) {
		s.consider(s.verifyLegacy(layer))
	}
}

// verifyLegacy checks a signature of a JSON payload, which in turn names the image.
func (s *search) verifyLegacy(layer v1.Descriptor) (Proof, error) {
	payload, err := s.blob(layer)
	if err != nil {
		return Proof{}, err
	}
	b, err := messageBundle(payload, layer.Annotations[legacySignature])
	if err != nil {
		return Proof{}, err
	}
	proof, err := verifyBundle(s.signers, b, fmt.Sprintf("sha256:%x", sha256.Sum256(payload)))
	if err != nil {
		return Proof{}, fmt.Errorf("under the \".sig\" tag, where only a public key's signature is read: %w", err)
	}
	var signed struct {
		Critical struct {
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			} `json:"image"`
		} `json:"critical"`
		Optional map[string]any `json:"optional"`
	}
	if err := json.Unmarshal(payload, &signed); err != nil || signed.Critical.Image.Digest != s.image.Digest {
		return Proof{}, errors.New("its signature is that of another image")
	}
	for key, value := range signed.Optional {
		proof.Annotations[key] = fmt.Sprint(value)
	}
	return proof, nil
}

func messageBundle(message []byte, signatureBase64 string) (*bundle.Bundle, error) {
	signature, err := base64.StdEncoding.DecodeString(signatureBase64)
	if err != nil {
		return nil, fmt.Errorf("its signature is malformed: %w", err)
	}
	sum := sha256.Sum256(message)
	return bundle.NewBundle(&protobundle.Bundle{
		MediaType: bundleType + ".v0.3+json",
		VerificationMaterial: &protobundle.VerificationMaterial{
			Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{}},
		},
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: sum[:]},
			Signature:     signature,
		}},
	})
}

// layers returns those of a manifest, or none if there is no such manifest.
func (s *search) layers(ref name.Reference) []v1.Descriptor {
	var manifest v1.Manifest
	found, err := remote.Get(ref, s.options...)
	if err == nil {
		err = json.Unmarshal(found.Manifest, &manifest)
	}
	if err != nil && !errors.Is(registry.Explain(s.repository.RegistryStr(), err), registry.ErrNotFound) {
		s.refusal = cmp.Or(s.refusal, err)
	}
	return manifest.Layers[:min(len(manifest.Layers), maxSignatures)]
}

func (s *search) blob(layer v1.Descriptor) ([]byte, error) {
	blob, err := remote.Layer(s.repository.Digest(layer.Digest.String()), s.options...)
	if err != nil {
		return nil, err
	}
	r, err := blob.Compressed()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, MaxBundle))
}
