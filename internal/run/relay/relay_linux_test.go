package relay

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// relay is one whose server is a shell script. The test listens in that script's place.
type relay struct {
	*exec.Cmd
	stdin   io.WriteCloser
	stdout  io.Reader
	log     strings.Builder
	address string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachProcessor runs the other one's relay in QEMU.
func eachProcessor(t *testing.T, script string, paths []string, test func(*testing.T, *relay)) {
	for architecture, emulator := range map[string]string{"amd64": "qemu-x86_64-static", "arm64": "qemu-aarch64-static"} {
		t.Run(architecture, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "relay")
			command := []string{file, "sh", "-c", script}
			if architecture != runtime.GOARCH {
				if _, err := exec.LookPath(emulator); err != nil && os.Getenv("CI") == "" {
					t.Skip(err)
				}
				command = append([]string{emulator}, command...)
			}
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			check(t, err)
			check(t, listener.Close())
			program, err := Program(architecture, Server{Arguments: 3, Paths: paths, Port: uint16(listener.Addr().(*net.TCPAddr).Port)})
			check(t, err)
			// Were this process to write the file, another test's child could hold it open, and it would not start.
			write := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, file)
			write.Stdin = bytes.NewReader(program)
			check(t, write.Run())

			r := &relay{Cmd: exec.CommandContext(t.Context(), command[0], command[1:]...), address: listener.Addr().String()}
			r.Env, r.Stderr, r.WaitDelay = append(os.Environ(), "COLOUR=teal"), &r.log, 100*time.Millisecond
			r.stdin, err = r.StdinPipe()
			check(t, err)
			r.stdout, err = r.StdoutPipe()
			check(t, err)
			check(t, r.Start())
			test(t, r)
		})
	}
}

func (r *relay) wantExit(t *testing.T, code int, log string) {
	t.Helper()
	_ = r.Wait()
	if got := r.ProcessState.ExitCode(); got != code || !strings.Contains(r.log.String(), log) {
		t.Errorf("got %d and %q, want %d and %q", got, &r.log, code, log)
	}
}

var shell = []string{"/nonexistent/sh", "/bin/sh"}

func TestCarriesBothWaysOnceTheServerListens(t *testing.T) {
	eachProcessor(t, "echo not a reply; exec sleep 60", shell, func(t *testing.T, r *relay) {
		sent := make([]byte, 3<<20)
		_, _ = rand.Read(sent)
		go func() { _, _ = r.stdin.Write(sent) }()
		time.Sleep(100 * time.Millisecond)
		listener, err := net.Listen("tcp", r.address)
		check(t, err)
		defer listener.Close()
		conn, err := listener.Accept()
		check(t, err)
		go func() { _, _ = io.Copy(conn, conn) }()
		received := make([]byte, len(sent))
		if _, err := io.ReadFull(r.stdout, received); err != nil || !bytes.Equal(received, sent) {
			t.Errorf("the echo differs (%v)", err)
		}
		check(t, r.stdin.Close())
		r.wantExit(t, 128+sigKill, "not a reply")
		check(t, conn.Close())
	})
}

func TestEndsAServerThatNeverListened(t *testing.T) {
	eachProcessor(t, "exec sleep 60", shell, func(t *testing.T, r *relay) {
		_, _ = io.WriteString(r.stdin, "unread")
		check(t, r.stdin.Close())
		r.wantExit(t, 128+sigKill, "")
	})
}

func TestExitsAsTheServerDoes(t *testing.T) {
	eachProcessor(t, `cat; echo "$0 is $COLOUR"; exit 42`, shell, func(t *testing.T, r *relay) { r.wantExit(t, 42, "sh is teal") })
}

func TestNamesAMissingProgram(t *testing.T) {
	eachProcessor(t, "", shell[:1], func(t *testing.T, r *relay) { r.wantExit(t, cannotStart, shell[0]) })
}
