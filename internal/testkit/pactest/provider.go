// Package pactest has a server of the webhook APIs that GitHub and GitLab document.
package pactest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// Token is the only one that a [Provider] accepts.
const Token = "token-for-the-test"

// Hook is a webhook that is sent pushes.
type Hook struct {
	ID             int
	Target, Secret string
}

// Provider serves one repository on loopback.
type Provider struct {
	*httptest.Server
	gitLab bool

	mu     sync.Mutex
	hooks  []Hook
	lastID int
}

// NewProvider starts a GitHub Enterprise or GitLab server, which the test's end stops.
func NewProvider(t *testing.T, kind, repository string) *Provider {
	p, routes := &Provider{gitLab: kind == "gitlab"}, http.NewServeMux()
	hooks, update := "/api/v3/repos/"+repository+"/hooks", "PATCH "
	if p.gitLab {
		hooks, update = "/api/v4/projects/"+url.PathEscape(repository)+"/hooks", "PUT "
	}
	routes.HandleFunc("GET "+hooks, p.list)
	routes.HandleFunc("POST "+hooks, p.write)
	routes.HandleFunc(update+hooks+"/{id}", p.write)
	routes.HandleFunc("DELETE "+hooks+"/{id}", func(w http.ResponseWriter, req *http.Request) {
		p.hooks = slices.DeleteFunc(p.hooks, named(req))
		w.WriteHeader(http.StatusNoContent)
	})
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if req.Header.Get("Authorization") == "Bearer "+Token {
			routes.ServeHTTP(w, req)
		} else {
			http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

// Hooks returns the repository's webhooks.
func (p *Provider) Hooks() []Hook {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.hooks)
}

func named(req *http.Request) func(Hook) bool {
	return func(h Hook) bool { return strconv.Itoa(h.ID) == req.PathValue("id") }
}

func (p *Provider) list(w http.ResponseWriter, req *http.Request) {
	size, page := 20, 1
	_, _ = fmt.Sscan(req.FormValue("per_page"), &size)
	_, _ = fmt.Sscan(req.FormValue("page"), &page)
	listed := []any{}
	for _, h := range p.hooks[min((page-1)*size, len(p.hooks)):min(page*size, len(p.hooks))] {
		if p.gitLab {
			listed = append(listed, map[string]any{"id": h.ID, "url": h.Target})
		} else {
			listed = append(listed, map[string]any{"id": h.ID, "url": fmt.Sprint(p.URL, req.URL.Path, "/", h.ID), "config": map[string]string{"url": h.Target, "secret": "********"}})
		}
	}
	_ = json.NewEncoder(w).Encode(listed)
}

func (p *Provider) write(w http.ResponseWriter, req *http.Request) {
	var body struct {
		URL, Token string
		PushEvents bool `json:"push_events"`
		Events     []string
		Config     struct {
			URL, Secret string
			ContentType string `json:"content_type"`
		}
	}
	err := json.NewDecoder(req.Body).Decode(&body)
	hook, pushes := Hook{Target: body.Config.URL, Secret: body.Config.Secret}, slices.Contains(body.Events, "push") && body.Config.ContentType == "json"
	if p.gitLab {
		hook, pushes = Hook{Target: body.URL, Secret: body.Token}, body.PushEvents
	}
	target, _ := url.Parse(hook.Target)
	switch i := slices.IndexFunc(p.hooks, named(req)); {
	case err != nil || !pushes || target == nil || target.Host == "" || target.Hostname() == "localhost":
		http.Error(w, fmt.Sprintf(`{"message": "Validation Failed: %+v"}`, hook), http.StatusUnprocessableEntity)
	case req.Method == http.MethodPost:
		p.lastID++
		hook.ID = p.lastID
		p.hooks = append(p.hooks, hook)
		w.WriteHeader(http.StatusCreated)
	case i < 0:
		http.NotFound(w, req)
	default:
		hook.ID = p.hooks[i].ID
		p.hooks[i] = hook
	}
}
