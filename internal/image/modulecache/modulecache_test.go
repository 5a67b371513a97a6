package modulecache

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/internal/testkit/kcltest"
)

func holding(text string) map[string]string { return map[string]string{"main.k": text, "sub/a.k": ""} }

func newCache(t *testing.T) *Cache {
	return &Cache{Dir: t.TempDir(), Registry: &registry.Client{Keychain: authn.NewMultiKeychain()}}
}

// expect checks the text of a module's main.k or, after "error: ", a part of the error.
func expect(t *testing.T, c *Cache, req module.Request, want string) module.Fetched {
	t.Helper()
	fetched, err := c.Fetch(t.Context(), req)
	if part, fails := strings.CutPrefix(want, "error: "); fails || err != nil {
		if !fails || err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%+v: the error is %v, want %q", req, err, want)
		}
	} else if text, err := os.ReadFile(filepath.Join(fetched.Dir, "main.k")); string(text) != want {
		t.Errorf("%+v: got %q (%v), want %q", req, text, err, want)
	}
	return fetched
}

func TestRegistry(t *testing.T) {
	r := imagetest.NewRegistry(false)
	defer r.Close()
	first := r.Push(kcltest.Module(t, holding("nine")), "lib:1.9")
	r.Push(kcltest.Module(t, holding("ten")), "lib:1.10", "lib:latest")
	login := module.Login{Username: imagetest.User, Password: imagetest.Password}
	at := func(tag string) module.Address { return module.Address{Name: "oci://" + r.Host + "/lib", Tag: tag} }

	c := newCache(t)
	expect(t, c, module.Request{Address: at("1.9")}, "error: denied access")
	if got := expect(t, c, module.Request{Address: at("1.9"), Login: login}, "nine"); got.Digest != first {
		t.Errorf("the digest is %s, want %s", got.Digest, first)
	}
	if got := expect(t, c, module.Request{Address: at(""), Login: login}, "ten"); got.Version != "1.10" {
		t.Errorf("the newest version is %q", got.Version)
	}
	r.Push(kcltest.Module(t, holding("moved")), "lib:1.9")
	expect(t, c, module.Request{Address: at("1.9")}, "nine")
	expect(t, c, module.Request{Address: at("1.9"), Login: login, Refresh: true}, "moved")
	expect(t, newCache(t), module.Request{Address: at("1.9"), Login: login, Digest: first}, "nine")
	expect(t, c, module.Request{Address: at("1.9"), Digest: "../.."}, "error: is not a digest")

	mirrored := newCache(t)
	mirrored.Registry = &registry.Client{Keychain: r, Mirrors: []registry.Mirror{{From: "127.0.0.1:1/far", To: r.Host}}}
	expect(t, mirrored, module.Request{Address: module.Address{Name: "oci://127.0.0.1:1/far/lib", Tag: "1.10"}}, "ten")

	c.Signatures = unsigned{}
	expect(t, c, module.Request{Address: at("1.9"), Login: login, Digest: first}, "error: nobody signed it")
	c.Signatures, c.NoFetch = nil, errors.New("we are offline")
	expect(t, c, module.Request{Address: at("1.9"), Digest: first}, "nine")
	expect(t, c, module.Request{Address: at("latest"), Login: login}, "error: not in the cache, and we are offline")

	server := ForServer(t.TempDir(), c.Registry)
	expect(t, server, module.Request{Address: at("1.10"), Login: login}, "ten")
	expect(t, server, module.Request{Address: at("1.10")}, "error: denied access")
	server.MaxAge = time.Nanosecond
	r.Push(kcltest.Module(t, holding("again")), "lib:1.10")
	expect(t, server, module.Request{Address: at("1.10"), Login: login}, "again")
	r.Close()
	expect(t, server, module.Request{Address: at("1.10"), Login: login}, "again")
	server.Permits = func(string) error { return errors.New("not that one") }
	expect(t, server, module.Request{Address: at("1.10"), Login: login}, "error: not that one")
}

type unsigned struct{}

func (unsigned) Signers(string) string { return "somebody" }
func (unsigned) Verify(context.Context, function.Reference) error {
	return errors.New("nobody signed it")
}

func TestGit(t *testing.T) {
	r := kcltest.NewRepository(t, true)
	first := r.Commit("v1", holding("one"))
	r.Commit("v2", holding("two"))
	ask := func(ref string) module.Request {
		login := module.Login{Username: kcltest.GitUser, Password: kcltest.GitPassword}
		return module.Request{Address: module.Address{Name: "git::" + r.Address, Tag: ref}, Login: login, Explicit: true}
	}
	c := newCache(t)
	byAStep := module.Request{Address: ask("v1").Address}
	expect(t, c, byAStep, "error: --allow-network")
	expect(t, c, module.Request{Address: byAStep.Address, Explicit: true}, "error: 403")
	for ref, want := range map[string]string{
		"": "two", "main": "two", "v1": "one", first: "one", first[:8]: "one",
		"v3": "error: v3", "abcdef12": "error: no commit", "--all": "error: is not a branch",
	} {
		if got := expect(t, c, ask(ref), want); want == "one" && got.Digest != first {
			t.Errorf("%s is the commit %s, want %s", ref, got.Digest, first)
		}
	}
	expect(t, c, byAStep, "one")

	r.Commit("v1", holding("moved"))
	pinned := ask("v1")
	pinned.Digest = first
	expect(t, newCache(t), pinned, "one")
	expect(t, c, module.Request{Address: module.Address{Name: "git::file://" + t.TempDir()}, Explicit: true}, "error: not allowed")
}

func TestURL(t *testing.T) {
	dir := kcltest.Write(t, t.TempDir(), map[string]string{"a.k": "one"})
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	c, req := newCache(t), module.Request{Address: module.Address{Name: server.URL + "/a.k"}}
	expect(t, c, req, "error: --allow-network")
	c.AllowNetwork = true
	req.Digest = expect(t, c, req, "one").Digest
	expect(t, c, module.Request{Address: module.Address{Name: server.URL + "/b.k"}}, "error: 404")
	kcltest.Write(t, dir, map[string]string{"a.k": "two"})
	req.Explicit = true
	expect(t, newCache(t), req, "error: but the lock has")
}
