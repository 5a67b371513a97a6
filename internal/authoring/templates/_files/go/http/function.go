// Package function answers HTTP requests.
package function

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
)

const maxBody = 1 << 20

// Function serves every request, several at a time.
type Function struct {
	greeting string
}

// New is called once, when the function starts.
func New() *Function {
	return &Function{greeting: "Hello"}
}

// Start is optional, as are Stop, Ready and Alive. It is given the environment.
func (f *Function) Start(_ context.Context, env map[string]string) error {
	f.greeting = cmp.Or(env["GREETING"], f.greeting)
	return nil
}

// Handle answers a request with a greeting and what was sent.
func (f *Function) Handle(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"greeting": f.greeting, "received": string(body)})
}
