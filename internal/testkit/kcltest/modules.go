package kcltest

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/fnpipe/fnpipe/internal/image/tartree"
)

// Module returns files as "kcl mod push" publishes them: in one layer, which is a plain tar.
func Module(t testing.TB, files map[string]string) v1.Image {
	t.Helper()
	var archive bytes.Buffer
	w := tartree.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		w.Text(name, files[name])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.oci.empty.v1+json")
	image, err := mutate.AppendLayers(base, static.NewLayer(archive.Bytes(), types.OCIUncompressedLayer))
	if err != nil {
		t.Fatal(err)
	}
	return image
}

// The only login that a private [Repository] accepts.
const (
	GitUser     = "tester"
	GitPassword = "made-up-token"
)

// Repository is a git repository that git's own server serves on loopback.
type Repository struct {
	*httptest.Server
	// Address is the repository's URL.
	Address string

	t   testing.TB
	dir string
}

// NewRepository starts an empty repository, which ends with the test. It skips a test that has no git.
func NewRepository(t testing.TB, private bool) *Repository {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("there is no git")
	}
	r := &Repository{t: t, dir: t.TempDir()}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Dir(r.dir)}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if user, password, _ := req.BasicAuth(); private && (user != GitUser || password != GitPassword) {
			http.Error(w, "no such login", http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, req)
	}))
	t.Cleanup(r.Close)
	r.Address = r.URL + "/" + filepath.Base(r.dir)
	r.git("init", "--quiet", "--initial-branch=main")
	return r
}

// Commit adds files to the main branch, moves a tag there, and returns the commit.
func (r *Repository) Commit(tag string, files map[string]string) string {
	r.t.Helper()
	Write(r.t, r.dir, files)
	r.git("add", "--all")
	r.git("commit", "--quiet", "--message=Change")
	r.git("tag", "--force", "--annotate", "--message=Release", tag)
	return r.git("rev-parse", "HEAD")
}

func (r *Repository) git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}
