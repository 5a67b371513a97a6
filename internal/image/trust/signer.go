package trust

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/resource"
)

// signer is a rule that is ready to verify.
type signer struct {
	verifier *verify.Verifier
	is       verify.PolicyOption
	// key names a public key, and is empty for a keyless signer.
	key string
}

func (p *Policy) signersFor(ctx context.Context, source string) (signers []signer, err error) {
	for _, rule := range p.rulesFor(source) {
		var s signer
		if rule.Keyless != nil {
			s, err = p.keylessSigner(ctx, rule.Keyless)
		} else {
			s, err = p.keySigner(rule.PublicKey)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the rule for %s: %w", p.file, rule.Source, err)
		}
		signers = append(signers, s)
	}
	if len(signers) == 0 {
		return nil, errors.New("the trust policy names no signer for " + source)
	}
	return signers, nil
}

// keySigner asks for no log entry or timestamp: a key, unlike a certificate, does not expire.
func (p *Policy) keySigner(pemOrFile string) (s signer, err error) {
	text := pemOrFile
	if !strings.Contains(pemOrFile, "-----BEGIN") {
		if text, err = resource.ReadText(p.path(pemOrFile)); err != nil {
			return s, err
		}
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(text))
	if err != nil {
		return s, fmt.Errorf("publicKey is not a public key in PEM form: %w", err)
	}
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return s, err
	}
	verifier, err := signature.LoadDefaultVerifier(key)
	if err != nil {
		return s, err
	}
	material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(verifier, time.Time{}, time.Time{}), nil
	})
	s = signer{is: verify.WithKey(), key: fmt.Sprintf("key %.8x", sha256.Sum256(der))}
	s.verifier, err = verify.NewVerifier(material, verify.WithNoObserverTimestamps())
	return s, err
}

// keylessSigner demands an entry in each kind of log that the trusted root has.
func (p *Policy) keylessSigner(ctx context.Context, keyless *v1alpha1.KeylessSigner) (s signer, err error) {
	pattern := keyless.IdentityRegexp
	if pattern != "" {
		pattern = "^(?:" + pattern + ")$"
	}
	identity, err := verify.NewShortCertificateIdentity(keyless.Issuer, "", keyless.Identity, pattern)
	if err != nil {
		return s, err
	}
	material, err := p.trustedRoot(ctx, keyless.TrustedRoot)
	if err != nil {
		return s, fmt.Errorf("cannot read the trusted root: %w", err)
	}
	demands := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(material.RekorLogs()) > 0 {
		demands = append(demands, verify.WithTransparencyLog(1))
	}
	if len(material.CTLogs()) > 0 {
		demands = append(demands, verify.WithSignedCertificateTimestamps(1))
	}
	s.is = verify.WithCertificateIdentity(identity)
	s.verifier, err = verify.NewVerifier(material, demands...)
	return s, err
}

func (p *Policy) trustedRoot(ctx context.Context, file string) (*root.TrustedRoot, error) {
	if file != "" {
		return root.NewTrustedRootFromPath(p.path(file))
	}
	if p.Offline {
		return nil, errors.New("that of the public Sigstore service needs the network; name a copy in keyless.trustedRoot")
	}
	options := tuf.DefaultOptions().WithContext(ctx).WithCacheValidity(1)
	options.CachePath, options.DisableLocalCache = filepath.Join(xdg.CacheDir(), "sigstore"), xdg.CacheDir() == ""
	return root.FetchTrustedRootWithOptions(options)
}
