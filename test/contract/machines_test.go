//go:build linux

package contract

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// distantEngine gives the user a podman that is only a client, as on macOS. Its server cannot
// see the user's files, nor fnpipe's. The result stops the server.
func (u *user) distantEngine() (stop func()) {
	dir, err := os.MkdirTemp("", "vm") // which is outside scratch
	u.check(err)
	u.Cleanup(func() { _ = os.RemoveAll(dir) })
	podman, err := imagetest.Podman(dir)
	lacks(u.T, err)
	socket := filepath.Join(dir, "socket")
	server := exec.Command("unshare", "--mount", "sh", "-c", `mount -t tmpfs none "$0" && exec "$1" system service --time=300 "unix://$2"`, scratch, podman, socket)
	u.check(server.Start())
	stop = func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	}
	u.Cleanup(stop)
	u.await("the engine listens", func() bool { _, err := os.Stat(socket); return err == nil })
	client, err := exec.LookPath("podman")
	u.check(err)
	wrapper := u.write("bin/podman", fmt.Sprintf("#!/bin/sh\nexec %s --url unix://%s \"$@\"\n", client, socket))
	u.check(os.Chmod(wrapper, 0o755))
	u.env = append(u.env, "PATH="+filepath.Dir(wrapper))
	return stop
}

// This is Ubuntu 24.04, and but for its Landlock, macOS or Windows.
func TestNoNamespacesAndADistantEngine(t *testing.T) {
	t.Parallel()
	u := place{executor: "sandbox,container", noNamespaces: true}.user(t)
	stop := u.distantEngine()
	u.env = append(u.env, "XDG_CACHE_HOME="+u.dir+"/cache")
	u.expect(u.run("doctor", "--offline"), 0, "user namespaces are not available", "images run in the container engine instead")

	// The sandbox could run this image, and has it at hand, but not with its files in their places.
	render := u.renderArgs(krmStep("read /srv/motto"))
	u.expect(u.run(append(render[:2:2], "--executor=sandbox")...), 0, "refused")
	u.expect(u.run(append(render, "--offline")...), 0, "refused")
	u.expect(u.run(render...), 0, "from the image")
	u.try(false, []attempt{{"read /srv/motto", "from the image"}, {"tcp " + u.listen("tcp", "127.0.0.1:0"), "refused"}, {"args", "done"}})

	stop()
	u.expect(u.run("plan", "pkg", "--explain"), 0, "under Landlock")
	u.expect(u.run("doctor", "--offline"), 0, "only static programs run")
}

// Each step in the sandbox pays for whatever Go initializes before the supervisor.
func TestSupervisorStartsBeforeHeavyPackages(t *testing.T) {
	t.Parallel()
	trace, _ := (&exec.Cmd{Path: fnpipe, Args: []string{"fnpipe-sandbox"}, Env: []string{"GODEBUG=inittrace=1"}}).CombinedOutput()
	inits := regexp.MustCompile(`(?m)^init (\S+) .* (\d+) allocs$`).FindAllStringSubmatch(string(trace), -1)
	allocations := 0
	for _, line := range inits {
		count, _ := strconv.Atoi(line[2])
		if allocations += count; line[1] == "encoding/json" || line[1] == "net" || strings.HasPrefix(line[1], "k8s.io/") {
			t.Errorf("%s comes first", line[1])
		}
	}
	if len(inits) == 0 || len(inits) > 50 || allocations > 500 {
		t.Errorf("%d packages come first, with %d allocations:\n%s", len(inits), allocations, trace)
	}
}

func TestStepsShareNoSandbox(t *testing.T) {
	t.Parallel()
	each(t, []place{sandbox, rootless, landlock}, func(u *user) {
		step := krmStep("read $HOME/note;write $HOME/note")
		o := u.run(u.renderArgs(strings.Join([]string{step, step, step}, "}\n  - {"))...)
		if u.expect(o, 0); strings.Count(u.read("results/results.yaml"), "refused;done") != 3 {
			u.Errorf("a step saw another's file:\n%s", o.stderr)
		}
	})
}

func TestAnInstalledProgramDoesNotShadowItsImage(t *testing.T) {
	t.Parallel()
	u := place{executor: "binary,sandbox"}.user(t)
	digest := registry.Push(imagetest.Image(probeConfig, probeLayer), "needy:v1.0.0")
	image := registry.Host + "/needy:v1.0.0"
	u.expect(u.run("install", "--prebuilt", image, "--digest", digest, "--protocol=krm"), 0, "lacks the image's /srv/motto")
	const try = `, configMap: {try: "read /srv/motto;write $HOME/a;write $TMPDIR/b"}`
	u.expect(u.run(u.renderArgs(fmt.Sprintf("image: %q", image)+try)...), 0, "from the image;done")
	u.expect(u.run("render", "pkg", "--executor=binary"), 0, "refused;done;done")
	// An ID would lead to the catalog's image, which is another function.
	u.expect(u.run(u.renderArgs("function: needy, tag: v1.0.0"+try)...), 0, "refused;done;done")
}
