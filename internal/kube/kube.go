// Package kube reaches a cluster from the CLI, with the user's kubeconfig. It decodes
// into the caller's own structs, since client-go's typed clients are slow to start.
package kube

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth-providers that kubectl has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Options choose a cluster. The zero value chooses what kubectl would.
type Options struct {
	Kubeconfig, Context string
}

// Client calls one API server. It is safe for concurrent use.
type Client struct {
	// Namespace is the context's own, or "default".
	Namespace string

	config  *rest.Config
	rest    *rest.RESTClient
	dynamic *dynamic.DynamicClient
}

// New reads the kubeconfig or, in a pod that has none, the ServiceAccount's files.
// It connects to nothing yet.
func New(options Options) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = options.Kubeconfig
	c, err := load(clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: options.Context}))
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no kubeconfig; set $KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return c, nil
}

func load(kubeconfig clientcmd.ClientConfig) (*Client, error) {
	config, err := kubeconfig.ClientConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent, config.WarningHandler = "fnpipe", rest.NoWarnings{}
	config.QPS = -1 // the server sets the pace, by answering 429
	c := &Client{config: config}
	if c.Namespace, _, err = kubeconfig.Namespace(); err != nil {
		return nil, err
	}
	if c.rest, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(config)); err != nil {
		return nil, err
	}
	c.dynamic = dynamic.New(c.rest)
	return c, nil
}

// explain names the server where it could not be reached.
func (c *Client) explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach the cluster at %s: %w", c.config.Host, failure.Err)
	}
	return err
}

// IsNotFound reports whether the API server said that something does not exist.
func IsNotFound(err error) bool { return apierrors.IsNotFound(err) }

// IsForbidden reports whether the API server said that the user may not do something.
func IsForbidden(err error) bool { return apierrors.IsForbidden(err) }

// IsConflict reports whether the API server said that an object is no longer as it was read.
func IsConflict(err error) bool { return apierrors.IsConflict(err) }

// MayPass reports whether a failure could be that of a moment: a broken connection, or a server that is restarting or busy.
func MayPass(err error) bool {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return err != nil
	}
	code := refusal.Status().Code
	return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
}
