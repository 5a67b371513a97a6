package runner

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/base/keypair"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
)

const authorityFile = "ca.crt"

// loadIdentity returns the key that all replicas share. The first to start makes it.
func loadIdentity(ctx context.Context, api client.Client, namespace string) (tls.Certificate, error) {
	var secret corev1.Secret
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: runnerapi.Name}, &secret); err != nil || len(secret.Data) > 0 {
			return err
		}
		host := runnerapi.Host(namespace)
		certificate, key, err := keypair.New(runnerapi.Name, host, host+".cluster.local", runnerapi.Name+"."+namespace, runnerapi.Name, "localhost")
		if err != nil {
			return err
		}
		filled := secret.DeepCopy()
		filled.Data = map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key}
		if err = api.Update(ctx, filled); err == nil {
			secret = *filled
		}
		return err
	})
	var identity tls.Certificate
	if err == nil {
		identity, err = tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	}
	if err != nil {
		return identity, fmt.Errorf("cannot get a key from the Secret %s/%s: %w", namespace, runnerapi.Name, err)
	}
	return identity, nil
}

// publishAuthority puts what callers should trust where they can read it without reading a Secret.
func (o Options) publishAuthority(ctx context.Context, api client.Client, identity tls.Certificate) (err error) {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: identity.Leaf.Raw})
	if o.TLSDir != "" {
		if authority, err = os.ReadFile(filepath.Join(o.TLSDir, authorityFile)); err != nil {
			return err
		}
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var public corev1.ConfigMap
		if err := api.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: runnerapi.Name}, &public); err != nil || public.Data[authorityFile] == string(authority) {
			return err
		}
		public.Data = map[string]string{authorityFile: string(authority)}
		return api.Update(ctx, &public)
	})
}

// serverTLS reads any files again at each handshake, so that they can be rotated.
func (o Options) serverTLS(identity tls.Certificate) (*tls.Config, error) {
	load := func(*tls.ClientHelloInfo) (config *tls.Config, err error) {
		config = &tls.Config{MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{identity}}
		if o.TLSDir != "" {
			config.Certificates[0], err = tls.LoadX509KeyPair(filepath.Join(o.TLSDir, corev1.TLSCertKey), filepath.Join(o.TLSDir, corev1.TLSPrivateKeyKey))
		}
		if err != nil || o.ClientCA == "" {
			return config, err
		}
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
		return config, keypair.AddAuthorities(config.ClientCAs, o.ClientCA)
	}
	_, err := load(nil)
	return &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: load}, err
}
