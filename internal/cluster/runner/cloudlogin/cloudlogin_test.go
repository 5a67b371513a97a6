package cloudlogin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

// standIn answers for each cloud's metadata service and token service. Every SDK is pointed at it, and at nothing else.
func standIn(t *testing.T) (server *httptest.Server, requests *atomic.Int64) {
	requests, later := &atomic.Int64{}, time.Now().Add(time.Hour)
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		switch path := req.URL.Path; {
		case path == "/aws/credentials":
			fmt.Fprintf(w, `{"AccessKeyId": "POD", "SecretAccessKey": "s", "Token": "t", "Expiration": %q}`, later.UTC().Format(time.RFC3339))
		case strings.HasPrefix(path, "/aws/ecr") && strings.Contains(req.Header.Get("Authorization"), "Credential=POD/") && strings.Contains(req.Header.Get("Authorization"), "/eu-west-1/"):
			fmt.Fprintf(w, `{"authorizationData": [{"authorizationToken": "for-aws", "expiresAt": %d}]}`, later.Unix())
		case path == "/computeMetadata/v1/instance/service-accounts/default/token":
			fmt.Fprint(w, `{"access_token": "for-google", "expires_in": 3600, "token_type": "Bearer"}`)
		case path == "/azure/identity" && req.FormValue("resource") == "https://containerregistry.azure.net":
			fmt.Fprintf(w, `{"access_token": "entra", "expires_on": "%d", "token_type": "Bearer"}`, later.Unix())
		case path == "/oauth2/exchange" && req.FormValue("access_token") == "entra" && req.FormValue("service") == "team.azurecr.io":
			fmt.Fprint(w, `{"refresh_token": "for-azure"}`)
		default:
			http.NotFound(w, req)
		}
	}))
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "AZURE_") || strings.HasPrefix(name, "GOOGLE_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"HOME": t.TempDir(), "APPDATA": t.TempDir(), "USERPROFILE": t.TempDir(), "HTTPS_PROXY": "http://127.0.0.1:1", "HTTP_PROXY": "http://127.0.0.1:1", "NO_PROXY": "", "no_proxy": "",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI": server.URL + "/aws/credentials", "AWS_ENDPOINT_URL": server.URL + "/aws/ecr",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_EC2_METADATA_SERVICE_ENDPOINT": server.URL,
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"GCE_METADATA_HOST":       server.Listener.Addr().String(),
		"AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential", "IDENTITY_ENDPOINT": server.URL + "/azure/identity", "IDENTITY_HEADER": "h",
	} {
		t.Setenv(name, value)
	}
	return server, requests
}

// toServer sends every request to one server.
type toServer struct{ *httptest.Server }

func (s toServer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host = "http", s.Listener.Addr().String()
	return s.Client().Transport.RoundTrip(req)
}

func secretFor(t *testing.T, k *Keychain, host string) string {
	t.Helper()
	registry, err := name.NewRegistry(host)
	if err != nil {
		t.Fatal(err)
	}
	found, _ := k.Resolve(registry)
	config, _ := authn.Authorization(t.Context(), found)
	return cmp.Or(config.Password, config.Auth)
}

func TestEachCloudLogsInToItsOwnRegistries(t *testing.T) {
	server, requests := standIn(t)
	all, _ := New([]string{"azure", "aws", "google"})
	all.clouds[0].logIn = azure{&http.Client{Transport: toServer{server}}}.logIn
	none, _ := New(nil)
	for host, want := range map[string]string{
		"123456789012.dkr.ecr.eu-west-1.amazonaws.com": "for-aws", "team.azurecr.io": "for-azure", "eu.gcr.io": "for-google", "europe-docker.pkg.dev": "for-google",
	} {
		if got := secretFor(t, all, host); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
		before := requests.Load()
		if got := secretFor(t, all, host) + secretFor(t, none, host) + secretFor(t, all, host+".example.test"); got != want || requests.Load() != before {
			t.Errorf("%s: got %q, after %d more requests", host, got, requests.Load()-before)
		}
	}
	if _, err := New([]string{"gcp"}); err == nil {
		t.Error("an unknown cloud was accepted")
	}
}

func TestALoginIsReplacedAndAFailureIsAnonymous(t *testing.T) {
	k, _ := New([]string{"google"})
	calls := 0
	k.clouds[0].logIn = func(context.Context, []string) (login, error) {
		if calls++; calls > 2 {
			return login{}, errors.New("there is no identity")
		}
		return login{authn.AuthConfig{Password: fmt.Sprint(calls)}, time.Now().Add(margin / 2)}, nil
	}
	for _, want := range []string{"1", "2", "", ""} {
		if got := secretFor(t, k, "gcr.io"); got != want || calls > 3 {
			t.Errorf("got %q after %d calls, want %q", got, calls, want)
		}
	}
}
