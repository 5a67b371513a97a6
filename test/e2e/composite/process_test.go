//go:build e2e

package composite

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// asController returns the credentials of the controller's ServiceAccount.
func asController(t *testing.T) *rest.Config {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: install.System, Name: "fnpipe-controller"}}
	request := &authenticationv1.TokenRequest{}
	must(t, install.SubResource("token").Create(context.Background(), account, request))
	config := rest.AnonymousClientConfig(install.Config)
	config.BearerToken = request.Status.Token
	return config
}

// tap passes requests to the API server as the controller's ServiceAccount, and notes the writes.
type tap struct {
	*httptest.Server
	// intercept, if set, sees each request first, and returns false to drop it.
	intercept atomic.Pointer[func(*http.Request) bool]

	mu  sync.Mutex
	log []string
}

func newTap(t *testing.T) *tap { return tapAs(t, asController(t)) }

func tapAs(t *testing.T, config *rest.Config) *tap {
	target, err := url.Parse(config.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	must(t, err)
	p := &tap{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := p.intercept.Load(); intercept != nil && !(*intercept)(r) {
			panic(http.ErrAbortHandler)
		}
		if r.Method != http.MethodGet && !strings.Contains(r.URL.Path, "/leases") && !strings.Contains(r.URL.Path, "/functionconfigs/") {
			p.mu.Lock()
			p.log = append(p.log, r.Method+" "+r.URL.Path)
			p.mu.Unlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
	})
	return p
}

// writes lists the requests so far that were no reads. It leaves out the lease, and
// the status of FunctionConfigs, which other tests add at any time.
func (p *tap) writes() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.log)
}

// process is a controller that runs on this machine.
type process struct {
	*tap
	cmd     *exec.Cmd
	metrics string
	// log is the file with its standard error.
	log string
}

var portsTried atomic.Int32

// freeAddress stays below the ports that the kernel hands out, so nothing takes it by chance.
func freeAddress(t *testing.T) (address string) {
	e2e.Eventually(t, func() error {
		address = fmt.Sprint("127.0.0.1:", 20000+os.Getpid()%100*100+int(portsTried.Add(1)))
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	return address
}

// start runs a controller for the world, behind a tap.
func (w *world) start(args ...string) *process {
	p := newTap(w.T)
	return w.startWith(p, &rest.Config{Host: p.URL}, args...)
}

func (w *world) startWith(tap *tap, config *rest.Config, args ...string) *process {
	dir := w.dir
	kubeconfig, logName := filepath.Join(dir, uniqueName("kubeconfig")), filepath.Join(dir, uniqueName("log"))
	must(w, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "test",
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: config.Host, CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: config.BearerToken}},
	}, kubeconfig))
	output, err := os.Create(logName)
	must(w, err)
	defer output.Close()
	p := &process{tap: tap, metrics: freeAddress(w.T), log: logName}
	p.cmd = exec.Command(program, append([]string{
		"controller", "--namespace=" + w.name, "--function-namespace=" + install.Functions, "--watch-namespace=" + w.name,
		"--definition-selector=" + servedBy + "=" + w.name, "--leader-elect=false", "--protect-crds=false", "--metrics-address=" + p.metrics, "--health-address=0",
		"--rollout-interval=100ms",
	}, args...)...)
	p.cmd.Env, p.cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig}, output
	must(w, p.cmd.Start())
	w.Cleanup(func() {
		p.kill()
		if text, _ := os.ReadFile(logName); w.Failed() {
			w.Logf("the controller's log ends:\n%s", text[max(0, len(text)-3000):])
		}
	})
	w.Cleanup(func() {
		// While a controller runs, it can see to the finalizers.
		if p.cmd.ProcessState == nil {
			w.removeDefinitions()
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// metric sums the samples whose name and labels start with prefix.
func (p *process) metric(t testing.TB, prefix string) (sum float64) {
	t.Helper()
	var text []byte
	e2e.Eventually(t, func() error {
		response, err := http.Get("http://" + p.metrics + "/metrics")
		if err == nil {
			defer response.Body.Close()
			text, err = io.ReadAll(response.Body)
		}
		return err
	})
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			must(t, err)
			sum += value
		}
	}
	return sum
}

const passes = `controller_runtime_reconcile_total{controller="composite/`

// awaitPasses waits until n more passes over composite resources have ended.
func (p *process) awaitPasses(t testing.TB, n float64) {
	t.Helper()
	want := p.metric(t, passes) + n
	e2e.Eventually(t, func() error {
		if got := p.metric(t, passes); got < want {
			return fmt.Errorf("%v passes, want %v", got, want)
		}
		return nil
	})
}

// tokenOnly returns a folder of credentials for a runner that is never reached.
func tokenOnly(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "token"), []byte("unused"), 0o600))
	return dir
}
