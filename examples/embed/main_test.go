package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestEvaluate(t *testing.T) {
	const list = `apiVersion: config.kubernetes.io/v1
kind: ResourceList
functionConfig: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {namespace: shop}}
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web # the storefront
    labels: {%s: payments}
`
	for _, c := range []struct {
		path, label string
		status      int
		ran, body   string
	}{
		{"set-namespace?tag=v0.4.1", "team", http.StatusOK, "v0.4.1 in builtin", "namespace: shop"},
		{"require-team?tag=v1.2", "team", http.StatusOK, "v1.2.0 in policy", "# the storefront"},
		{"require-team", "owner", http.StatusUnprocessableEntity, "", "the Deployment web has no team label"},
		{"require-team?tag=v2.0.0", "team", http.StatusNotFound, "", "v1.2.0"},
		{"unknown", "team", http.StatusNotFound, "", "this server has no such policy"},
		{"require-team", "[", http.StatusBadRequest, "", "the request:9"},
	} {
		w := httptest.NewRecorder()
		newHandler().ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/evaluate/"+c.path, strings.NewReader(fmt.Sprintf(list, c.label))))
		if ran := w.Header().Get("Ran"); w.Code != c.status || ran != c.ran || !strings.Contains(w.Body.String(), c.body) {
			t.Errorf("%s with the label %s: got %d, %q and\n%s\nwant %d, %q and %q", c.path, c.label, w.Code, ran, w.Body, c.status, c.ran, c.body)
		}
	}
}
