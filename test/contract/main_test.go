//go:build linux

package contract

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// What every test shares. scratch can be read by any user.
var (
	scratch, fnpipe, probe string
	registry               *imagetest.Registry
	probeLayer             v1.Layer
	probeImage             string
)

var probeConfig = v1.Config{Entrypoint: []string{"probe"}, Cmd: []string{"from", "cmd"}, Env: []string{"PATH=/opt/bin", "FROM_IMAGE=yes"}, WorkingDir: "/srv"}

func TestMain(m *testing.M) {
	if err := setUp(); err != nil {
		_ = os.RemoveAll(scratch)
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	defer registry.Close()
	m.Run()
}

func setUp() (err error) {
	if scratch, err = os.MkdirTemp("", "contract"); err != nil {
		return err
	}
	fnpipe, probe = filepath.Join(scratch, "fnpipe"), filepath.Join(scratch, "probe")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", scratch, "../../cmd/fnpipe", "./testdata/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	program, err := imagetest.Copy(probe, "usr/lib/probe")
	probeLayer = imagetest.Layer(append(program, imagetest.Symlink("opt/bin/probe", "/usr/lib/probe"), imagetest.File("srv/motto", "from the image"))...)
	registry = imagetest.NewRegistry(false)
	registry.Push(imagetest.Index(imagetest.ImageFor("s390x", probeConfig), imagetest.Image(probeConfig, probeLayer)), "probe:v1.0.0")
	probeImage = registry.Host + "/probe:v1.0.0"
	return errors.Join(err, os.Chmod(scratch, 0o755))
}

// lacks skips a test for want of something, which CI must have.
func lacks(t *testing.T, why error) {
	t.Helper()
	if why != nil && os.Getenv("CI") != "" {
		t.Fatal(why)
	} else if why != nil {
		t.Skip(why)
	}
}

// otherEngine replaces the tests' own podman. It must be alone in its folder, and have no containers.
var otherEngine = os.Getenv("FNPIPE_TEST_ENGINE")

var engine = sync.OnceValues(func() (string, error) {
	if otherEngine != "" {
		return otherEngine, nil
	}
	return imagetest.Podman(filepath.Join(scratch, "podman"))
})

// python returns an image of this machine's Python, with the libraries that it links.
var python = sync.OnceValues(func() (string, error) {
	const lister = `
import json, sys
maps = {line.split()[-1] for line in open("/proc/self/maps") if " /" in line}
print("\n".join(maps | {m.__file__ for m in sys.modules.values() if getattr(m, "__file__", None)}))`
	loaded, err := exec.Command("/usr/bin/python3", "-I", "-S", "-c", lister).Output()
	if err != nil {
		return "", fmt.Errorf("there is no /usr/bin/python3; see .ci/install-containers: %w", err)
	}
	linked, err := exec.Command("ldd", "/usr/bin/python3").Output()
	script, scriptErr := os.ReadFile("testdata/function.py")
	entries := []imagetest.Entry{imagetest.File("function.py", string(script))}
	for file := range bytes.FieldsSeq(append(loaded, append(linked, " /usr/bin/python3"...)...)) {
		if name, ok := strings.CutPrefix(string(file), "/"); ok {
			copied, copyErr := imagetest.Copy("/"+name, name)
			entries, err = append(entries, copied...), errors.Join(err, copyErr)
		}
	}
	if err := errors.Join(err, scriptErr); err != nil {
		return "", err
	}
	registry.Push(imagetest.Image(v1.Config{Entrypoint: []string{"/function.py"}, Env: []string{"PYTHONHOME=/usr"}}, imagetest.Layer(entries...)), "python:v1.0.0")
	return registry.Host + "/python:v1.0.0", nil
})
