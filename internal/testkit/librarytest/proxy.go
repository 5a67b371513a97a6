// Package librarytest serves, on loopback, what installing a function needs: a Go
// module proxy with a checksum database, and Sigstore's authorities for cosign.
package librarytest

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"
)

// Proxy is a Go module proxy, and a checksum database that knows what it publishes.
type Proxy struct {
	// Env points the go command at both, and at nothing else.
	Env map[string]string

	mu    sync.Mutex
	files map[string][]byte
	sums  map[string]string
}

// NewProxy starts an empty proxy.
func NewProxy(t testing.TB) *Proxy {
	t.Helper()
	signer, verifier, err := note.GenerateKey(rand.Reader, "sum.test")
	must(t, err)
	p := &Proxy{files: map[string][]byte{}, sums: map[string]string{}}
	modules := httptest.NewServer(http.HandlerFunc(p.serve))
	database := httptest.NewServer(sumdb.NewServer(sumdb.NewTestServer(signer, p.lookUp)))
	t.Cleanup(modules.Close)
	t.Cleanup(database.Close)
	p.Env = map[string]string{
		"GOPROXY": modules.URL, "GOSUMDB": verifier + " " + database.URL, "GOPRIVATE": "", "GONOPROXY": "", "GONOSUMDB": "",
		"GOENV": "off", "GOFLAGS": "-modcacherw", "GOTOOLCHAIN": "local",
	}
	return p
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if file, ok := p.files[r.URL.Path]; ok {
		_, _ = w.Write(file)
	} else {
		http.NotFound(w, r)
	}
}

func (p *Proxy) lookUp(path, version string) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lines, ok := p.sums[path+"@"+version]; ok {
		return []byte(lines), nil
	}
	return nil, fmt.Errorf("no %s@%s", path, version)
}

// Publish serves a module's files, also under any branches' names. The checksum database
// keeps what was published first, so publishing a version again tampers with it.
func (p *Proxy) Publish(path, version string, files map[string]string, branches ...string) error {
	escaped, err := module.EscapePath(path)
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	w, prefix := zip.NewWriter(&archive), path+"@"+version+"/"
	for name, text := range files {
		f, err := w.Create(prefix + name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(f, text); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	dir := "/" + escaped + "/@v/"
	p.files[dir+version+".zip"], p.files[dir+version+".mod"] = archive.Bytes(), []byte(files["go.mod"])
	for _, name := range append(branches, version) {
		p.files[dir+name+".info"] = fmt.Appendf(nil, `{"Version": %q}`, version)
	}
	if p.sums[path+"@"+version] == "" {
		p.files[dir+"list"] = append(p.files[dir+"list"], version+"\n"...)
		p.sums[path+"@"+version] = fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n",
			path, version, hash(prefix, files), hash("", map[string]string{"go.mod": files["go.mod"]}))
	}
	return nil
}

func hash(prefix string, files map[string]string) string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		names = append(names, prefix+name)
	}
	sum, _ := dirhash.Hash1(names, func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(files[strings.TrimPrefix(name, prefix)])), nil
	})
	return sum
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
