//go:build linux

package limits

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// smallCap shows that something larger than it is never held in memory.
const smallCap = "ulimit -d 300000 && "

func compressed(t *testing.T, data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	check(t, err)
	check(t, w.Close())
	return out.Bytes()
}

// scriptArchive returns a tar.gz of the script "fn", which is padded to a number of MiB.
func scriptArchive(t *testing.T, mebibytes int) []byte {
	const script = "#!/bin/sh\n"
	var head bytes.Buffer
	check(t, tar.NewWriter(&head).WriteHeader(&tar.Header{Name: "fn", Mode: 0o755, Size: int64(mebibytes)<<20 + 512}))
	head.WriteString(script + strings.Repeat("\n", 512-len(script)))
	return slices.Concat(compressed(t, head.Bytes()), bytes.Repeat(compressed(t, make([]byte, 1<<20)), mebibytes), compressed(t, make([]byte, 1024)))
}

// repeat writes until the reader leaves.
func repeat(w io.Writer, text string) {
	for chunk := bytes.Repeat([]byte(text), 1<<16); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func TestImagesStayWithinTheCap(t *testing.T) {
	t.Parallel()
	registry := imagetest.NewRegistry(false)
	defer registry.Close()
	push := func(name string, layer v1.Layer) {
		registry.Push(imagetest.Image(v1.Config{Entrypoint: []string{"/absent"}}, layer), name+":v1.0.0")
	}
	push("large", static.NewLayer(scriptArchive(t, 400), types.OCILayer))
	push("bomb", static.NewLayer(scriptArchive(t, 9<<10), types.OCILayer))
	push("deep", imagetest.Layer(imagetest.File(strings.Repeat("a/", 1000)+"a", "")))
	push("long", imagetest.Layer(imagetest.File(strings.Repeat("a/", 400_000)+"a", "")))
	manifest := func(w http.ResponseWriter, rest string) {
		w.Header().Set("Content-Type", string(types.OCIManifestSchema1))
		_, _ = io.WriteString(w, `{"schemaVersion": 2, `+rest)
	}
	intercept := func(w http.ResponseWriter, r *http.Request) bool {
		switch path.Dir(r.URL.Path) {
		case "/v2/dense/manifests":
			manifest(w, `"layers": [`+strings.Repeat("{},", 30<<20)+"{}]}")
		case "/v2/config/manifests":
			manifest(w, `"config": {"size": 8000000000, "digest": "sha256:`+strings.Repeat("0", 64)+`"}}`)
		case "/v2/config/blobs":
			repeat(w, " ")
		case "/v2/endless/tags":
			_, _ = io.WriteString(w, `{"tags": [`)
			repeat(w, `"a",`)
		case "/v2/pages/tags":
			w.Header().Set("Link", "<"+r.URL.Path+`>; rel="next"`)
			_, _ = io.WriteString(w, `{"tags": [`+strings.Repeat(`"a",`, 100_000)+`"a"]}`)
		default:
			return false
		}
		return true
	}
	registry.Intercept.Store(&intercept)

	home := t.TempDir()
	check(t, registry.LogIn(home))
	loggedIn := contentsOf(t, home)
	loggedIn["pkg/a.yaml"] = configMap("a")
	pull := "fnpipe eval pkg --executor sandbox -i " + registry.Host
	byRange := func(name string) string {
		return "fnpipe install --prebuilt oci://" + registry.Host + "/" + name + "@~1.2"
	}
	install := "fnpipe install --prebuilt --insecure-skip-verify oci://" + registry.Host
	refuses(t, []refusal{
		{"a large image is unpacked", smallCap + pull + "/large:v1.0.0", `no executable "/absent"`, loggedIn},
		{"a large image is searched", smallCap + install + "/large:v1.0.0", "does not have its entrypoint", loggedIn},
		{"past --max-image-size", pull + "/large:v1.0.0 --max-image-size 399Mi", "larger than the limit of 399Mi", loggedIn},
		{"a bomb", pull + "/bomb:v1.0.0", "larger than the limit of 8Gi", loggedIn},
		{"folders with no entries", pull + "/deep:v1.0.0 --max-image-size 8Mi", "larger than the limit of 8Mi", loggedIn},
		{"a long path", pull + "/long:v1.0.0", "longer than the limit of 4096 bytes", loggedIn},
		{"a dense manifest", pull + "/dense:v1.0.0", "larger than the limit of 4 MiB", loggedIn},
		{"an endless configuration", pull + "/config:v1.0.0", "larger than the limit of 8 MiB", loggedIn},
		{"the same, to install", install + "/config:v1.0.0", "larger than the limit of 8 MiB", loggedIn},
		{"endless tags", byRange("endless"), "larger than the limit of 16 MiB", loggedIn},
		{"endless pages of tags", byRange("pages"), "over the limit of 1000000", loggedIn},
	})
}

func TestDownloadsStayWithinTheCap(t *testing.T) {
	t.Parallel()
	var crowded bytes.Buffer
	archive := zip.NewWriter(&crowded)
	for range 400_000 {
		_, err := archive.CreateRaw(&zip.FileHeader{Name: "a"})
		check(t, err)
	}
	check(t, archive.Close())
	contents := map[string][]byte{"/large": scriptArchive(t, 400), "/bomb": scriptArchive(t, 9<<10), "/crowded": crowded.Bytes()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if dir, file := path.Dir(r.URL.Path), path.Base(r.URL.Path); file != "fn" {
			http.NotFound(w, r)
		} else if dir == "/endless" {
			repeat(w, "x")
		} else {
			_, _ = w.Write(contents[dir])
		}
	}))
	defer server.Close()
	install := func(dir string) string {
		return fmt.Sprintf("%sfnpipe install --prebuilt %s%s/fn --version v1.0.0 --digest sha256:%x", smallCap, server.URL, dir, sha256.Sum256(contents[dir]))
	}
	if _, stderr, code := run(t, t.TempDir(), install("/large")); code != 0 {
		t.Errorf("a large program gives exit code %d:\n%.1000s", code, stderr)
	}
	refuses(t, []refusal{
		{"endless", install("/endless"), "larger than the limit of 1Gi", nil},
		{"a bomb", install("/bomb"), "larger than the limit of 1Gi", nil},
		{"a zip of many files", install("/crowded"), "larger than the limit of 16 MiB", nil},
	})
}

// listInContext returns the bytes of a response whose context holds one list.
func listInContext(items []byte) []byte {
	within := func(field protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), content)
	}
	const contextField, entry, key, value, list = 4, 1, 1, 2, 6
	return within(contextField, within(entry, append(within(key, []byte("a")), within(value, within(list, items))...)))
}

// emptyItems take two bytes each.
func emptyItems(count int) []byte { return bytes.Repeat([]byte{0x0a, 0}, count) }

func TestMessagesStayWithinTheCap(t *testing.T) {
	t.Parallel()
	serve := func(message []byte) files {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		answer := function.CompositionFunc(func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			rsp := &fnv1.RunFunctionResponse{}
			rsp.ProtoReflect().SetUnknown(message)
			return rsp, nil
		})
		go func() { _ = xfnrpc.Serve(t.Context(), listener, answer, nil, xfnrpc.DefaultMaxMessage) }()
		return files{"xr.yaml": xr, "composition.yaml": composition("fn", "{apiVersion: example.org/v1, kind: Input}"), "functions.yaml": `
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: fn
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: ` + listener.Addr().String() + `
spec: {package: "example.org/fn:v1"}
`}
	}
	const line = compose + " functions.yaml"
	refuses(t, []refusal{
		{"long", line, "over the limit of 67108864 bytes", serve(listInContext(emptyItems(33 << 20)))},
		{"dense", line, "over the limit of 10000000 keys and values", serve(listInContext(emptyItems(31 << 20)))},
	})
	nulls := bytes.Repeat([]byte{0x0a, 2, 0x08, 0}, 9_900_000)
	if _, stderr, code := run(t, folder(t, serve(listInContext(nulls))), line); code != 0 {
		t.Errorf("a message just within the limits gives exit code %d:\n%.1000s", code, stderr)
	}
}
