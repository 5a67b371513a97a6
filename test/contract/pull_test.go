//go:build linux

package contract

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// release returns an image of the probe that can tell which it is.
func release(name string) v1.Image {
	return imagetest.Image(probeConfig, probeLayer, imagetest.Layer(imagetest.File("srv/release", "this is "+name)))
}

// ownRegistry gives the user a registry and a cache that no other test uses.
func (u *user) ownRegistry(useTLS bool) *imagetest.Registry {
	r := imagetest.NewRegistry(useTLS)
	u.Cleanup(r.Close)
	u.Cleanup(func() { _ = os.RemoveAll(u.dir) })
	u.check(r.LogIn(u.dir))
	u.env = append(u.env, "XDG_CACHE_HOME="+u.dir+"/cache")
	return r
}

func (u *user) render(function string, flags ...string) outcome {
	return u.run(u.renderArgs(function+", configMap: {try: read release}", flags...)...)
}

func TestTagsPoliciesAndLocks(t *testing.T) {
	t.Parallel()
	each(t, []place{sandbox, container}, func(u *user) {
		r := u.ownRegistry(false)
		first := r.Push(release("one"), "fn:v1.0.0", "fn:v1.0", "fn:latest")
		image := fmt.Sprintf("image: %q", r.Host+"/fn")

		u.expect(u.render(image, "--image-pull-policy=never"), 1, "has not been pulled")
		u.expect(u.render(image), 0, "pulling "+r.Host+"/fn:latest", "this is one")
		u.expect(u.render(image+", tag: v1.0"), 0, "this is one")
		u.expect(u.run("lock", "pkg", "--executor="+u.executor), 0)
		u.expect(outcome{stdout: u.read("pkg/fnpipe.lock")}, 0, "v1.0.0", first)

		r.Push(release("two"), "fn:v1.0.1", "fn:v1.0", "fn:latest", "fn:v1.1.0")
		u.expect(u.render(image+", tag: v1.0", "--image-pull-policy=Always", "--locked"), 0, "this is one")
		u.check(os.Remove(filepath.Join(u.dir, "pkg/fnpipe.lock")))

		before := r.Requests.Load()
		u.expect(u.render(image), 0, "this is one")
		u.expect(u.render(fmt.Sprintf("image: %q", r.Host+"/fn@"+first), "--offline"), 0, "this is one")
		if asked := r.Requests.Load() - before; asked > 0 {
			u.Errorf("cached images took %d requests", asked)
		}
		u.expect(u.render(image, "--image-pull-policy=Always"), 0, "this is two")
		u.expect(u.render("function: fn, tag: '~1.0'", "--image-prefix="+r.Host), 0, "v1.0.1", "this is two")
		u.expect(u.render(image+", tag: '>=1'", "--offline"), 0, "v1.0.1")
		u.expect(u.render(image+", tag: '>=1'", "--prefer=newest"), 0, "v1.1.0")
		u.expect(u.render(image+", tag: v1.1"), 0, "v1.1.0")
		u.expect(u.render(image+", tag: '>=2'"), 1, "none of the 5 tags")
		u.expect(u.render(image+", tag: v9.9.9"), 1, "cannot pull "+r.Host+"/fn:v9.9.9", "does not have it")

		r.Close()
		u.expect(u.render(image+", tag: v1.1"), 0, "this is two")
		u.expect(u.render(image+", tag: v3.0.0"), 1, "cannot pull "+r.Host+"/fn:v3.0.0", "connection refused")
	})
}

func TestRegistryAccess(t *testing.T) {
	t.Parallel()
	u := sandbox.user(t)
	r := u.ownRegistry(true)
	r.Push(release("mirrored"), "copy/fn:v1.0.0")
	image := fmt.Sprintf("image: %q", r.Host+"/copy/fn:v1.0.0")
	u.expect(u.render(image), 1, "unknown authority", "--registry-ca")

	authority := u.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw})))
	u.env = append(u.env, "FNPIPE_REGISTRY_CA="+authority)
	u.write(".docker/config.json", "{}")
	u.expect(u.render(image), 1, "denied access", "docker login "+r.Host)

	u.write(".docker/config.json", `{"credsStore": "test"}`)
	helper := u.write("bin/docker-credential-test", fmt.Sprintf("#!/bin/sh\necho '{\"Username\": %q, \"Secret\": %q}'\n", imagetest.User, imagetest.Password))
	u.check(os.Chmod(helper, 0o755))
	u.env = append(u.env, "PATH="+filepath.Dir(helper))
	u.expect(u.render(image, "--max-image-size=1Mi"), 1, "larger than the limit of 1Mi")
	u.expect(u.render(`image: "127.0.0.1:1/team/fn:v1.0.0"`, "--registry-mirror=127.0.0.1:1/team="+r.Host+"/copy"), 0, "this is mirrored")
}

func TestBuiltinsTouchNoCache(t *testing.T) {
	u := sandbox.user(t)
	u.env = append(u.env, "XDG_CACHE_HOME="+u.dir+"/cache")
	u.renderArgs("image: set-labels:v0.2.0, configMap: {team: blue}")
	u.expect(u.run("render", "pkg"), 0, "builtin")
	if _, err := os.Stat(u.dir + "/cache"); err == nil {
		u.Error("a cache was made")
	}
}

func TestKilledAndConcurrentPulls(t *testing.T) {
	t.Parallel()
	u := sandbox.user(t)
	r := u.ownRegistry(false)
	digest := r.Push(release("whole"), "fn:v1.0.0")
	layer, err := probeLayer.Digest()
	u.check(err)
	stalled := make(chan struct{})
	stall := func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.HasSuffix(req.URL.Path, layer.Hex) {
			return false
		}
		_, _ = w.Write(make([]byte, 1<<20))
		close(stalled)
		<-req.Context().Done()
		return true
	}
	r.Intercept.Store(&stall)
	args := append(u.renderArgs(fmt.Sprintf("image: %q, configMap: {try: read release}", r.Host+"/fn:v1.0.0"))[:2], "-o=unwrap")
	process, wait := u.start(args...)
	<-stalled
	u.check(process.Signal(syscall.SIGKILL))
	wait()
	r.Intercept.Store(nil)
	u.expect(u.run("cache", "list"), 0, "0 images")

	var group sync.WaitGroup
	outcomes := make([]outcome, 4)
	for i := range outcomes {
		_, wait := u.start(args...)
		group.Go(func() { outcomes[i] = wait() })
	}
	group.Wait()
	pulls := 0
	for _, o := range outcomes {
		u.expect(o, 0, "this is whole")
		pulls += strings.Count(o.stderr, "pulling ")
	}
	if pulls != 1 {
		u.Errorf("the image was pulled %d times", pulls)
	}
	u.expect(u.run("cache"), 0, r.Host+"/fn:v1.0.0", digest, "1 image,")
	u.expect(u.run("cache", "prune", "--unused-for=1h"), 0, "removed 0 images")
	u.expect(u.run("cache", "prune"), 0, "removed 1 image")
	u.expect(u.run(append(args, "--offline")...), 1, "has not been pulled")
}

func TestTrustPolicyDemandsASignature(t *testing.T) {
	t.Parallel()
	each(t, []place{sandbox, container}, func(u *user) {
		r := u.ownRegistry(false)
		digest := r.Push(imagetest.Index(release("signed")), "fn:v1.0.0")
		image := fmt.Sprintf("image: %q", r.Host+"/fn:v1.0.0")
		u.expect(u.render(image), 0, "this is signed")

		key := u.newKey(".config/fnpipe/key.pem")
		u.write(".config/fnpipe/trust.yaml", fmt.Sprintf("apiVersion: fnpipe.dev/v1alpha1\nkind: TrustPolicy\nrules: [{source: %q, publicKey: key.pem}]\n", r.Host))
		u.expect(u.render(image), 1, "no signature")
		u.expect(u.render(image, "--offline"), 1, "--offline")

		r.Push(u.signature(key, digest), "fn:"+strings.Replace(digest, ":", "-", 1)+".sig")
		u.expect(u.render(image), 0, "this is signed")
		u.expect(u.render(image, "--offline"), 0, "this is signed")

		u.newKey(".config/fnpipe/key.pem")
		u.expect(u.render(image), 1, "is not trusted")
	})
}

func (u *user) newKey(publicFile string) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	u.check(err)
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	u.check(err)
	u.write(publicFile, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})))
	return key
}

// signature is what cosign keeps under a ".sig" tag.
func (u *user) signature(key *ecdsa.PrivateKey, digest string) v1.Image {
	payload := fmt.Appendf(nil, `{"critical": {"image": {"docker-manifest-digest": %q}, "type": "cosign container image signature"}}`, digest)
	sum := sha256.Sum256(payload)
	signed, err := ecdsa.SignASN1(rand.Reader, key, sum[:])
	u.check(err)
	image, err := mutate.Append(empty.Image, mutate.Addendum{
		Layer:       static.NewLayer(payload, "application/vnd.dev.cosign.simplesigning.v1+json"),
		Annotations: map[string]string{"dev.cosignproject.cosign/signature": base64.StdEncoding.EncodeToString(signed)},
	})
	u.check(err)
	return image
}

func TestCrossplanePackage(t *testing.T) {
	t.Parallel()
	u := sandbox.user(t)
	r := u.ownRegistry(false)
	// A package is the function's image with one more layer. That one is compressed here, as most are.
	description, err := tarball.LayerFromOpener(imagetest.Layer(imagetest.File("package.yaml", "kind: Function")).Uncompressed)
	u.check(err)
	xpkg, err := mutate.Append(release("packaged"), mutate.Addendum{Layer: description, Annotations: map[string]string{"io.crossplane.xpkg": "base"}})
	u.check(err)
	r.Push(imagetest.Index(xpkg), "function-probe:v1.0.0")
	u.expect(u.run(u.composeArgs(1, r.Host+"/function-probe:v1.0.0", "", compositionStep("read release;read /package.yaml"))...), 0, "this is packaged;kind: Function")
}
