package librarytest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/digitorus/timestamp"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
)

const rootType = root.TrustedRootMediaType01

// Who a keyless signer is.
const (
	Issuer   = "https://issuer.test"
	Identity = "release@example.test"
)

// authority is Sigstore's certificate and timestamp authorities, which believe any caller.
type authority struct {
	key            *ecdsa.PrivateKey
	root, stamping *x509.Certificate
}

// NewKeylessSigner returns a signer who is [Identity], and the file of the trusted root that vouches for that.
func NewKeylessSigner(t testing.TB) (c *Cosign, trustedRoot string) {
	t.Helper()
	c, a := newCosign(t), newAuthority(t)
	mux := http.NewServeMux()
	mux.Handle("/api/v2/signingCert", respond(a.certify))
	mux.Handle("/timestamp", respond(a.stamp))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	since := a.root.NotBefore
	material, err := root.NewTrustedRoot(rootType,
		[]root.CertificateAuthority{&root.FulcioCertificateAuthority{Root: a.root, ValidityPeriodStart: since, URI: server.URL}}, nil,
		[]root.TimestampingAuthority{&root.SigstoreTimestampingAuthority{Root: a.root, Leaf: a.stamping, ValidityPeriodStart: since, URI: server.URL}}, nil)
	must(t, err)
	rootJSON, err := material.MarshalJSON()
	must(t, err)
	service := func(path string) string {
		return fmt.Sprintf(`[{"url": %q, "majorApiVersion": 1, "validFor": {"start": "2020-01-01T00:00:00Z"}, "operator": "test"}]`, server.URL+path)
	}
	config := fmt.Sprintf(`%s, "caUrls": %s, "oidcUrls": %[2]s, "tsaUrls": %s, "tsaConfig": {"selector": "ANY"}}`,
		noServices[:len(noServices)-1], service(""), service("/timestamp"))
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := encode(`{"alg": "RS256"}`) + "." + encode(fmt.Sprintf(`{"iss": %q, "sub": %q}`, Issuer, Identity)) + "." + encode("unsigned")

	trustedRoot = c.write("root.json", rootJSON)
	c.flags = []string{"--identity-token=" + token, "--signing-config=" + c.write("config.json", []byte(config)), "--trusted-root=" + trustedRoot}
	c.Rule = fmt.Sprintf("keyless: {issuer: '%s', identity: '%s', trustedRoot: '%s'}", Issuer, Identity, trustedRoot)
	return c, trustedRoot
}

func newAuthority(t testing.TB) *authority {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	a := &authority{key: key}
	a.root = &x509.Certificate{Subject: pkix.Name{CommonName: "root"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	a.root, err = a.issue(a.root, key.Public())
	must(t, err)
	// RFC 3161 wants this key usage to be critical, which Go's own field is not.
	usage, err := asn1.Marshal([]asn1.ObjectIdentifier{{1, 3, 6, 1, 5, 5, 7, 3, 8}})
	must(t, err)
	a.stamping, err = a.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "timestamps"}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true, Value: usage}},
	}, key.Public())
	must(t, err)
	return a
}

func (a *authority) issue(template *x509.Certificate, key crypto.PublicKey) (*x509.Certificate, error) {
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Minute), time.Now().Add(time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, a.root, key, a.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func (a *authority) certify(body []byte) ([]byte, error) {
	var req struct {
		PublicKeyRequest struct{ PublicKey struct{ Content string } }
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return nil, err
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(req.PublicKeyRequest.PublicKey.Content))
	if err != nil {
		return nil, err
	}
	issuer, err := asn1.MarshalWithParams(Issuer, "utf8")
	if err != nil {
		return nil, err
	}
	leaf, err := a.issue(&x509.Certificate{
		EmailAddresses: []string{Identity}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		ExtraExtensions: []pkix.Extension{{Id: certificate.OIDIssuerV2, Value: issuer}},
	}, key)
	if err != nil {
		return nil, err
	}
	text, err := cryptoutils.MarshalCertificateToPEM(leaf)
	return fmt.Appendf(nil, `{"signedCertificateEmbeddedSct": {"chain": {"certificates": [%q]}}}`, text), err
}

func (a *authority) stamp(body []byte) ([]byte, error) {
	req, err := timestamp.ParseRequest(body)
	if err != nil {
		return nil, err
	}
	stamp := timestamp.Timestamp{
		HashAlgorithm: req.HashAlgorithm, HashedMessage: req.HashedMessage, Nonce: req.Nonce,
		Time: time.Now(), Policy: asn1.ObjectIdentifier{1, 2, 3},
	}
	return stamp.CreateResponseWithOpts(a.stamping, a.key, crypto.SHA256)
}

func respond(answer func(body []byte) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			body, err = answer(body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_, _ = w.Write(body)
	}
}
