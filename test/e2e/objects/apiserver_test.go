//go:build e2e

package objects

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// apiServer is a second cluster on loopback: etcd and kube-apiserver, and no controllers.
// The users "admin" and "tenant" have their names as tokens.
type apiServer struct {
	// space is the namespace with the test's own name, as the administrator sees it.
	*space
	// link is the way in for the controller.
	link *link
	ca   []byte
}

func startAPIServer(local *space) *apiServer {
	t, dir := local.t, local.t.TempDir()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	local.must(err)
	der, err := x509.MarshalECPrivateKey(key)
	local.must(err)
	local.must(os.WriteFile(filepath.Join(dir, "sa.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600))
	local.must(os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte("admin,admin,1,system:masters\ntenant,tenant,2\nrotated,tenant,2\n"), 0o600))

	ports := freePorts(t, 3)
	etcd, peer, address := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], "127.0.0.1:"+ports[2]
	start(t, dir, "etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	start(t, dir, "kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[2],
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--cert-dir=.", "--authorization-mode=RBAC", "--token-auth-file=tokens.csv",
		"--service-account-issuer=https://"+address, "--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key")

	server := &apiServer{space: &space{t: t, name: local.name}, link: newLink(t, address)}
	e2e.Eventually(t, func() (err error) {
		if server.ca, err = os.ReadFile(filepath.Join(dir, "apiserver.crt")); err != nil {
			return err
		}
		config := &rest.Config{Host: "https://" + address, BearerToken: "admin", TLSClientConfig: rest.TLSClientConfig{CAData: server.ca}, QPS: -1}
		if server.Client, err = client.New(config, client.Options{}); err != nil {
			return err
		}
		// This role, which lets everyone use discovery, is among the last things made at a start.
		if _, err := server.tryGet("ClusterRoleBinding/system:discovery"); err != nil {
			return err
		}
		return server.tryApply("Namespace/"+local.name, "{}")
	})
	return server
}

// entry returns the cluster's entry in a kubeconfig.
func (s *apiServer) entry() string {
	return fmt.Sprintf(`server: "https://%s", certificate-authority-data: %q`, s.link.Addr(), base64.StdEncoding.EncodeToString(s.ca))
}

func freePorts(t *testing.T, count int) (ports []string) {
	for range count {
		listener := listen(t)
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func start(t *testing.T, dir, program string, args ...string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
		t.Skipf("a second cluster needs %s on the PATH", program)
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test kills it.
		if t.Failed() {
			t.Logf("%s:\n%s", program, log.Bytes()[max(0, log.Len()-1500):])
		}
	})
}

// link relays TCP connections, and can be cut.
type link struct {
	net.Listener

	mu   sync.Mutex
	cut  bool
	open []net.Conn
}

func newLink(t *testing.T, address string) *link {
	l := &link{Listener: listen(t)}
	t.Cleanup(func() {
		l.Close()
		l.setCut(true)
	})
	go func() {
		for {
			from, err := l.Accept()
			if err != nil {
				return
			}
			go l.relay(from, address)
		}
	}()
	return l
}

func (l *link) relay(from net.Conn, address string) {
	defer from.Close()
	l.mu.Lock()
	cut := l.cut
	l.open = append(l.open, from)
	l.mu.Unlock()
	if cut {
		return
	}
	to, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer to.Close()
		_, _ = io.Copy(to, from)
	}()
	_, _ = io.Copy(from, to)
}

// setCut drops the open connections, and says whether new ones are dropped too.
func (l *link) setCut(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		conn.Close()
	}
	l.cut, l.open = cut, nil
}
