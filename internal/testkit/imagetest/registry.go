package imagetest

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// The only login that a [Registry] accepts.
const (
	User     = "tester"
	Password = "open sesame"
)

// Registry is a registry on loopback that demands a login.
type Registry struct {
	*httptest.Server
	Host string
	// Requests counts those that it has received.
	Requests atomic.Int64
	// Intercept, if it is set, sees each request first, and reports whether it answered.
	Intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
}

// NewRegistry starts a registry, with a certificate of its own if useTLS is set. The caller closes it.
func NewRegistry(useTLS bool) *Registry {
	r, quiet := &Registry{}, log.New(io.Discard, "", 0)
	storage := registry.New(registry.Logger(quiet))
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.Requests.Add(1)
		if user, password, _ := req.BasicAuth(); user != User || password != Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if intercept := r.Intercept.Load(); intercept == nil || !(*intercept)(w, req) {
			storage.ServeHTTP(w, req)
		}
	}))
	if r.Config.ErrorLog = quiet; useTLS {
		r.StartTLS()
	} else {
		r.Start()
	}
	r.Host = r.Listener.Addr().String()
	return r
}

// Options returns what go-containerregistry needs to reach it.
func (r *Registry) Options() []remote.Option {
	return []remote.Option{remote.WithAuth(&authn.Basic{Username: User, Password: Password}), remote.WithTransport(r.Client().Transport)}
}

// Resolve makes it a keychain that has its own login.
func (*Registry) Resolve(authn.Resource) (authn.Authenticator, error) {
	return &authn.Basic{Username: User, Password: Password}, nil
}

// Push publishes an image or index as each REPOSITORY:TAG, and returns its digest.
func (r *Registry) Push(content remote.Taggable, names ...string) string {
	for _, tagged := range names {
		ref, err := name.ParseReference(r.Host + "/" + tagged)
		must(err)
		must(remote.Push(ref, content, r.Options()...))
	}
	digest, err := partial.Digest(content)
	must(err)
	return digest.String()
}

// LogIn writes the file that "docker login" would, under a home folder.
func (r *Registry) LogIn(home string) error {
	if err := os.MkdirAll(filepath.Join(home, ".docker"), 0o755); err != nil {
		return err
	}
	login := base64.StdEncoding.EncodeToString([]byte(User + ":" + Password))
	return os.WriteFile(filepath.Join(home, ".docker", "config.json"), fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.Host, login), 0o644)
}
