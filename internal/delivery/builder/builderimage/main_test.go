package builderimage_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/internal/run/engine"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/lifecycle"
)

var (
	scratch  string
	registry *imagetest.Registry
	podman   *engine.Engine
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "bi"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	registry = imagetest.NewRegistry(false)
	defer registry.Close()
	m.Run()
}

// setUp gives the tests a podman of their own, and builder images to pull.
var setUp = sync.OnceValue(func() error {
	program, err := imagetest.Podman(scratch)
	if err != nil {
		return err
	}
	shell, err := imagetest.Tools()
	if err != nil {
		return err
	}
	pack, err := imagetest.PackBuilder(shell, registry.Host+"/run:1")
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("s2i"); err != nil {
		return err
	}
	registry.Push(imagetest.RunImage(shell), "run:1")
	registry.Push(pack, "pack:1")
	registry.Push(imagetest.S2IBuilder(shell), "s2i:1")
	podman = &engine.Engine{Name: engine.Podman, Path: program}
	os.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	os.Setenv("KRM_FN_RUNTIME", engine.Podman)
	os.Setenv("REGISTRY_AUTH_FILE", filepath.Join(scratch, ".docker", "config.json"))
	return registry.LogIn(scratch)
})

// options are those of a real builder.
func options(t *testing.T, builder string) lifecycle.BuildOptions {
	t.Helper()
	if err := setUp(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return lifecycle.BuildOptions{
		Builder: builder, BuilderImage: registry.Host + "/" + builder + ":1", Registry: registry.Host + "/by-" + builder,
		Access: &oci.Registry{Keychain: registry, PlainHTTP: []string{registry.Host}},
	}
}

func eachBuilder(t *testing.T, test func(*testing.T, lifecycle.BuildOptions)) {
	for _, builder := range []string{"pack", "s2i"} {
		t.Run(builder, func(t *testing.T) { test(t, options(t, builder)) })
	}
}

// files returns a function. settings are the lines of func.yaml under "build".
func files(settings string, more map[string]string) map[string]string {
	all := imagetest.ShellFunction("one")
	all["func.yaml"] = "specVersion: 0.36.0\nname: hello\nruntime: node\nbuild:\n" + settings
	maps.Copy(all, more)
	return all
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reply runs an image that has been pushed, and returns its answer to a request.
func reply(t *testing.T, image string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := listener.Addr().String()
	check(t, listener.Close())
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var log buildtest.Log
	var running sync.WaitGroup
	running.Go(func() {
		defer stop()
		fmt.Fprintln(&log, podman.Run(ctx, nil, &log, &log, "--tls-verify=false", "--network=host", "--env=LISTEN_ADDRESS="+address, image))
	})
	defer running.Wait()
	defer stop()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if rsp, err := http.Get("http://" + address); err == nil {
			defer rsp.Body.Close()
			text, err := io.ReadAll(rsp.Body)
			check(t, err)
			return strings.TrimSpace(string(text))
		}
	}
	t.Fatalf("%s did not answer:\n%s", image, &log)
	return ""
}
