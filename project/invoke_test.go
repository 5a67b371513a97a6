package project

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestInvokeSendsAPathAndHeaders(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("X-Team"))
	}))
	defer server.Close()
	for path, want := range map[string]string{"/orders?id=1": "/orders?id=1 shop", "@127.0.0.1:1": "/@127.0.0.1:1 shop", "": "/ shop"} {
		reply, err := (&Target{URL: server.URL}).Invoke(t.Context(), Message{Path: path, Header: http.Header{"x-team": {"shop"}}})
		if err != nil || string(reply.Body) != want {
			t.Errorf("%s: got %v, %v", path, reply, err)
		}
	}
}
