//go:build linux

package contract

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// attempt is something for the probe to try, and the outcome that is wanted.
type attempt struct{ action, want string }

var reported = regexp.MustCompile(`<(.*)>`)

// try has the probe make the attempts, in an eval or else a compose.
func (u *user) try(eval bool, attempts []attempt, flags ...string) {
	u.Helper()
	actions := []string{"echo <"}
	for _, a := range attempts {
		actions = append(actions, a.action)
	}
	var o outcome
	if all := strings.Join(append(actions, "echo >"), ";"); eval {
		u.write("pkg/paint.yaml", resources)
		o = u.run(append(append([]string{"eval", "pkg", "--truncate-output=false", "--executor=" + u.executor, "--image=" + probeImage}, flags...), "--", "try="+all)...)
	} else {
		o = u.compose(1, compositionStep(all), flags...)
	}
	u.expect(o, 0, "<;", ";>")
	outcomes := strings.Split(reported.FindStringSubmatch(strings.Join(strings.Fields(o.stdout+o.stderr), " "))[1], ";")[1:]
	for i, a := range attempts {
		if outcomes[i] != a.want {
			u.Errorf("%s: got %q, want %q", a.action, outcomes[i], a.want)
		}
	}
}

func (u *user) listen(network, address string) string {
	listener, err := net.Listen(network, address)
	u.check(err)
	u.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func TestFunctionReachesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	each(t, images, func(u *user) {
		secret := u.write("secret", "hunter2")
		datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
		u.check(err)
		defer datagrams.Close()
		attempts := []attempt{
			{"read " + secret, "refused"}, {"write " + secret, "refused"}, {"chmod " + secret, "refused"},
			{"read /proc/1/root" + secret, "refused"},
			{"env SECRET", "unset"}, {"env HTTPS_PROXY", "unset"},
			{"tcp " + u.listen("tcp", "127.0.0.1:0"), "refused"},
			{"unix " + u.listen("unix", filepath.Join(u.dir, "socket")), "refused"},
			{"unix " + u.listen("unix", "@"+rand.Text()), "refused"},
			{"write motto", "refused"}, {"read motto", "from the image"},
			{"write $HOME/note", "done"}, {"read $HOME/note", "written"},
			{"env FROM_IMAGE", "yes"},
		}
		if u.place != landlock {
			attempts = append(attempts, []attempt{
				{"cwd", "/srv"}, {"read /srv/motto", "from the image"}, {"write /tmp/note", "done"}, {"write /dev/stderr", "done"}, {"uid", "65534"},
				{"status CapEff", "0000000000000000"}, {"status CapBnd", "0000000000000000"}, {"status NoNewPrivs", "1"}, {"status Seccomp", "2"},
				// It may send, but only within its own namespace.
				{"udp " + datagrams.LocalAddr().String(), "done"},
			}...)
		} else {
			attempts = append(attempts, attempt{"udp " + datagrams.LocalAddr().String(), "refused"})
		}
		if u.place != container {
			attempts = append(attempts, attempt{"namespace", "refused"})
		}
		u.try(true, append([]attempt{{"read $HOME/note", "refused"}, {"args", "from cmd"}}, attempts...))
		u.try(false, append([]attempt{{"read $HOME/note", "refused"}}, attempts...))
		u.check(datagrams.SetReadDeadline(time.Now().Add(10 * time.Millisecond)))
		if _, _, err := datagrams.ReadFrom(make([]byte, 16)); err == nil {
			u.Error("a datagram got out")
		}
	})
}

func TestFlagsGrantAccess(t *testing.T) {
	t.Parallel()
	each(t, images, func(u *user) {
		in, out := filepath.Dir(u.write("in/file", "mounted")), filepath.Dir(u.write("out/file", ""))
		u.check(os.Chmod(u.dir, 0o755))
		inside, outside := "/data/in", "/srv"
		if u.place == landlock {
			u.expect(u.run("eval", "in", "--executor=sandbox", "--image="+probeImage, "--mount=src=in,dst=/in"), 1, "the same src and dst")
			inside, outside = in, out
		}
		listener := "tcp " + u.listen("tcp", "127.0.0.1:0")
		u.try(true, []attempt{
			{"read " + inside + "/file", "mounted"}, {"write " + inside + "/file", "refused"}, {"write " + outside + "/new", "done"},
			{"env SECRET", "hunter2"}, {"env FROM_IMAGE", "a,b=c"}, {"env ABSENT", "unset"},
			{listener, "done"}, {"uid", fmt.Sprint(u.uid())},
		}, "--mount=type=bind,src=in,dst="+inside, "--mount=type=bind,src="+out+",dst="+outside+",rw=true",
			"-e", "SECRET", "-e", "FROM_IMAGE=a,b=c", "-e", "ABSENT", "--network", "--as-current-user")
		if got := u.read("out/new"); got != "written" {
			u.Errorf("the writable mount has %q", got)
		}
		u.try(false, []attempt{{listener, "done"}}, "--allow-network")
	})
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	each(t, images, func(u *user) {
		if u.place == container && otherEngine == "" {
			u.Skip("the tests' own podman has no cgroups")
		}
		u.expect(u.run(u.renderArgs(krmStep("pass")+", resources: {memory: 64Mi, cpu: 500m}")...), 0)
		u.expect(u.run(u.renderArgs(krmStep("eat")+", resources: {memory: 64Mi}")...), 1, "ran out of memory at its limit of 64Mi")
		u.expect(u.compose(1, compositionStep("eat")+", resources: {memory: 64Mi}"), 1, "ran out of memory at its limit of 64Mi")
	})
}

// lingering reports whether a process has the marker in its command line.
func lingering(marker string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), "--linger="+marker) {
			return true
		}
	}
	return false
}

func (u *user) await(what string, happened func() bool) {
	u.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatal("gave up waiting until " + what)
		}
	}
}

// leftovers lists the containers, mounts and temporary files that remain.
func (u *user) leftovers() (found []string) {
	if u.place == container {
		program, _ := engine()
		containers, err := exec.Command(program, "ps", "--all", "--quiet").Output()
		u.check(err)
		found = strings.Fields(string(containers))
	}
	if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), scratch) {
		found = append(found, "a mount")
	}
	files, _ := filepath.Glob(filepath.Join(u.dir, "tmp", "*"))
	return append(found, files...)
}

// TestNothingIsLeftBehind is not parallel, since it counts the engine's containers.
func TestNothingIsLeftBehind(t *testing.T) {
	for _, c := range []struct {
		name, action, field string
		signal              syscall.Signal
		code                int
		want                string
	}{
		{name: "success", action: "spawn"},
		{name: "timeout", action: "hang", field: ", timeout: 1s", code: 1, want: "timed out after 1s"},
		{name: "interrupt", action: "hang", signal: syscall.SIGINT, code: 1, want: "interrupted"},
		{name: "kill", action: "hang", signal: syscall.SIGKILL, code: -1},
	} {
		for _, protocol := range []string{"krm", "composition"} {
			t.Run(c.name+"/"+protocol, func(t *testing.T) {
				each(t, []place{rootless, landlock, container}, func(u *user) {
					if u.place == container && protocol == "krm" && c.signal == syscall.SIGKILL {
						u.Skip("an engine runs a KRM function to its end")
					}
					u.Parallel()
					marker := rand.Text()
					args := u.renderArgs(krmStep(c.action+" "+marker) + c.field)
					if protocol == "composition" {
						args = u.composeArgs(1, probeImage, "", compositionStep(c.action+" "+marker)+c.field)
					}
					process, wait := u.start(args...)
					if c.signal != 0 {
						u.await("the function has a child", func() bool { return lingering(marker) })
						u.check(process.Signal(c.signal))
					}
					u.expect(wait(), c.code, c.want)
					u.await("the function's child is gone", func() bool { return !lingering(marker) })
					if c.signal == syscall.SIGKILL {
						u.await("all is cleared away", func() bool { return len(u.leftovers()) == 0 })
					} else if left := u.leftovers(); len(left) > 0 {
						u.Errorf("left behind: %q", left)
					}
				})
			})
		}
	}
}
