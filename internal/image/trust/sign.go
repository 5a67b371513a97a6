package trust

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/fnpipe/fnpipe/function"
)

const (
	signedBundleType = bundleType + ".v0.3+json"
	statementType    = "application/vnd.in-toto+json"
	emptyType        = "application/vnd.oci.empty.v1+json"
)

// Sign returns a signature of an image or index as cosign stores it, and its digest: a
// Sigstore bundle in a manifest that refers to the subject. No transparency log is told.
// The signature says which function the image is and, unless the tag is one such as "latest", which release.
// A key in memory always gives the same bytes, so signing again adds nothing to a registry.
func Sign(key crypto.Signer, subject partial.Describable, name function.Reference) (v1.Image, v1.Hash, error) {
	described, err := partial.Descriptor(subject)
	if err != nil {
		return nil, v1.Hash{}, err
	}
	annotations := map[string]string{FunctionAnnotation: name.ID}
	if name.Tag.Version() != nil {
		annotations[VersionAnnotation] = string(name.Tag)
	}
	bundleJSON, err := signedBundle(key, described.Digest, annotations)
	if err != nil {
		return nil, v1.Hash{}, err
	}
	manifest, err := json.Marshal(v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		ArtifactType:  signedBundleType,
		Config:        describe(emptyType, []byte("{}")),
		Layers:        []v1.Descriptor{describe(signedBundleType, bundleJSON)},
		Subject:       &v1.Descriptor{MediaType: described.MediaType, Size: described.Size, Digest: described.Digest},
		Annotations:   map[string]string{"dev.sigstore.bundle.content": "dsse-envelope", "dev.sigstore.bundle.predicateType": signPredicate},
	})
	if err != nil {
		return nil, v1.Hash{}, err
	}
	image, err := partial.CompressedToImage(referrer{manifest, bundleJSON})
	return image, describe("", manifest).Digest, err
}

// signedBundle does without protojson, whose output differs from one build to the next.
func signedBundle(key crypto.Signer, digest v1.Hash, annotations map[string]string) ([]byte, error) {
	type object = map[string]any
	statement, err := json.Marshal(object{
		"_type":         "https://in-toto.io/Statement/v1",
		"subject":       []object{{"digest": object{digest.Algorithm: digest.Hex}, "annotations": annotations}},
		"predicateType": signPredicate,
		"predicate":     object{},
	})
	if err != nil {
		return nil, err
	}
	signed, err := signMessage(key, fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(statementType), statementType, len(statement), statement))
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	hint := sha256.Sum256(public)
	return json.Marshal(object{
		"mediaType":            signedBundleType,
		"verificationMaterial": object{"publicKey": object{"hint": hint[:]}},
		"dsseEnvelope":         object{"payload": statement, "payloadType": statementType, "signatures": []object{{"sig": signed}}},
	})
}

func signMessage(key crypto.Signer, message []byte) ([]byte, error) {
	algorithm, err := signature.GetDefaultAlgorithmDetails(key.Public())
	if err != nil {
		return nil, err
	}
	random := rand.Reader
	if _, ok := key.(*ecdsa.PrivateKey); ok {
		random = nil // RFC 6979
	}
	return crypto.SignMessage(key, random, message, algorithm.GetHashType())
}

func describe(kind types.MediaType, content []byte) v1.Descriptor {
	digest, size, _ := v1.SHA256(bytes.NewReader(content)) // reading memory cannot fail
	return v1.Descriptor{MediaType: kind, Size: size, Digest: digest}
}

type referrer struct{ manifest, bundle []byte }

func (r referrer) RawManifest() ([]byte, error)      { return r.manifest, nil }
func (referrer) RawConfigFile() ([]byte, error)      { return []byte("{}"), nil }
func (referrer) MediaType() (types.MediaType, error) { return types.OCIManifestSchema1, nil }

func (r referrer) LayerByDigest(v1.Hash) (partial.CompressedLayer, error) {
	return static.NewLayer(r.bundle, signedBundleType), nil
}
