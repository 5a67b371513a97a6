package target

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// restConfig reads an untrusted kubeconfig. It copies the fields that are plain
// data into a new config and leaves clientcmd's own conversion unused, since that
// runs programs, opens files and falls back to the pod's identity.
func restConfig(kubeconfig []byte) (*rest.Config, error) {
	server, user, err := currentContext(kubeconfig)
	if err != nil {
		return nil, err
	}
	if err := checkSelfContained(server, user); err != nil {
		return nil, err
	}
	if address, err := url.Parse(server.Server); err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return nil, errors.New("the server must be https://HOST[:PORT][/PATH]")
	}
	return &rest.Config{
		Host: server.Server,
		TLSClientConfig: rest.TLSClientConfig{
			Insecure: server.InsecureSkipTLSVerify, ServerName: server.TLSServerName, CAData: server.CertificateAuthorityData,
			CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
		},
		BearerToken: user.Token, Username: user.Username, Password: user.Password,
		Impersonate: rest.ImpersonationConfig{
			UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups, Extra: user.ImpersonateUserExtra,
		},
		UserAgent: "fnpipe-controller", QPS: -1,
		WarningHandler: rest.NoWarnings{},
		// Naming the usual proxy keeps the transport out of client-go's global cache.
		Proxy:         http.ProxyFromEnvironment,
		WrapTransport: func(next http.RoundTripper) http.RoundTripper { return noRedirects{next} },
	}, nil
}

func currentContext(kubeconfig []byte) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	config, err := clientcmd.Load(kubeconfig)
	if err != nil {
		// The parser's message can quote the Secret, and ours goes into a status.
		return nil, nil, errors.New("it cannot be parsed as a kubeconfig")
	}
	current := config.Contexts[config.CurrentContext]
	if config.CurrentContext == "" && len(config.Contexts) == 1 {
		for _, only := range config.Contexts {
			current = only
		}
	}
	if current == nil {
		return nil, nil, errors.New("current-context names no context")
	}
	server, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	if server == nil || user == nil {
		return nil, nil, errors.New("the current context's cluster or user is missing")
	}
	return server, user, nil
}

func checkSelfContained(server *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) error {
	const credentials = "token, or client-certificate-data and client-key-data"
	for _, field := range []struct {
		set           bool
		name, instead string
	}{
		{user.Exec != nil, "exec", credentials},
		{user.AuthProvider != nil, "auth-provider", credentials},
		{user.TokenFile != "", "tokenFile", "token"},
		{user.ClientCertificate != "", "client-certificate", "client-certificate-data"},
		{user.ClientKey != "", "client-key", "client-key-data"},
		{server.CertificateAuthority != "", "certificate-authority", "certificate-authority-data"},
		{server.ProxyURL != "", "proxy-url", "a server that the controller reaches directly"},
	} {
		if field.set {
			return fmt.Errorf("%s is not allowed; use %s", field.name, field.instead)
		}
	}
	if user.Token == "" && user.Username == "" && len(user.ClientCertificateData) == 0 {
		return errors.New("the user has no credentials; give it " + credentials)
	}
	return nil
}

// noRedirects keeps a tenant's server from sending the controller to a plain
// HTTP address, whose answer would then show in a condition.
type noRedirects struct{ next http.RoundTripper }

func (n noRedirects) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.RoundTrip(request)
	if err == nil && response.StatusCode/100 == 3 && response.Header.Get("Location") != "" {
		response.Body.Close()
		return nil, errors.New("the server answers with a redirect, which is not followed")
	}
	return response, err
}

// WrappedRoundTripper lets client-go find the transport.
func (n noRedirects) WrappedRoundTripper() http.RoundTripper { return n.next }
