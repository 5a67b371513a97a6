package trust

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

// TestSignWithEachKindOfKey covers those that "cosign import-key-pair" takes.
func TestSignWithEachKindOfKey(t *testing.T) {
	p256, err1 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	p384, err2 := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	rsaKey, err3 := rsa.GenerateKey(rand.Reader, 2048)
	_, edwards, err4 := ed25519.GenerateKey(rand.Reader)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		t.Fatal(err)
	}
	digest := v1.Hash{Algorithm: "sha256", Hex: strings.Repeat("a", 64)}
	for _, key := range []crypto.Signer{p256, p384, rsaKey, edwards} {
		public, err1 := cryptoutils.MarshalPublicKeyToPEM(key.Public())
		accepted, err2 := (&Policy{}).keySigner(string(public))
		signed, err3 := signedBundle(key, digest, map[string]string{})
		_, err4 := verifyJSON([]signer{accepted}, signed, digest.String())
		if err := errors.Join(err1, err2, err3, err4); err != nil {
			t.Errorf("%T: %v", key, err)
		}
		if _, err := verifyJSON([]signer{accepted}, signed, "sha256:"+strings.Repeat("b", 64)); err == nil {
			t.Errorf("%T: the signature passes for another image", key)
		}
	}
}
