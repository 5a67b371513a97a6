// Package kube is the CLI's client of the Kubernetes API: REST calls on plain JSON,
// with the user's kubeconfig. It leaves out typed clients, which are slow to start.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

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

	server string
	http   *http.Client
}

// New reads the kubeconfig or, in a pod that has none, the ServiceAccount's files.
// It connects to nothing yet.
func New(options Options) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = options.Kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: options.Context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no kubeconfig; set $KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.UserAgent = "fnpipe"
	server, _, urlErr := rest.DefaultServerUrlFor(config)
	namespace, _, namespaceErr := loader.Namespace()
	client, err := rest.HTTPClientFor(config)
	if err := cmp.Or(urlErr, namespaceErr, err); err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	return &Client{Namespace: namespace, server: strings.TrimSuffix(server.String(), "/"), http: client}, nil
}

// Path returns the path of a resource, such as Path("v1", "shop", "pods", "web").
// The namespace may be empty. Each element is escaped.
func Path(apiVersion, namespace string, elements ...string) string {
	path := "/api/" + url.PathEscape(apiVersion)
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		path = "/apis/" + url.PathEscape(group) + "/" + url.PathEscape(version)
	}
	if namespace != "" {
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	for _, element := range elements {
		path += "/" + url.PathEscape(element)
	}
	return path
}

// Get decodes the answer for a path, which may have a query.
func (c *Client) Get(ctx context.Context, path string, into any) error {
	return c.Do(ctx, http.MethodGet, path, "", nil, into)
}

// Do sends body as JSON, under contentType unless that is empty, and decodes the
// answer. body and into may be nil. A refusal is a [*StatusError].
func (c *Client) Do(ctx context.Context, method, path, contentType string, body, into any) (err error) {
	var text []byte
	if body != nil {
		if text, err = json.Marshal(body); err != nil {
			return err
		}
	}
	rsp, err := c.send(ctx, method, path, http.Header{"Accept": {"application/json"}, "Content-Type": {cmp.Or(contentType, "application/json")}}, text)
	if err != nil {
		return err
	}
	defer rsp.Body.Close()
	if into == nil {
		return nil
	}
	return json.NewDecoder(rsp.Body).Decode(into)
}

func (c *Client) send(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	rsp, err := c.http.Do(req)
	if cause, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w", c.server, cause.Err)
	}
	if err != nil || rsp.StatusCode < http.StatusMultipleChoices {
		return rsp, err
	}
	defer rsp.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(rsp.Body, 64<<10))
	refusal := &StatusError{}
	if json.Unmarshal(text, refusal) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("the cluster answered %s: %.200s", rsp.Status, bytes.TrimSpace(text))
	}
	refusal.Code = rsp.StatusCode
	return nil, refusal
}

// StatusError is the API server's refusal.
type StatusError struct {
	Code            int
	Reason, Message string
}

func (e *StatusError) Error() string { return e.Message }

// IsNotFound reports whether the API server said that something does not exist.
func IsNotFound(err error) bool { return hasCode(err, http.StatusNotFound) }

// IsForbidden reports whether the API server said that the user may not do something.
func IsForbidden(err error) bool { return hasCode(err, http.StatusForbidden) }

// IsConflict reports whether the API server said that an object is no longer as it was read.
func IsConflict(err error) bool { return hasCode(err, http.StatusConflict) }

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Code == code
}
