//go:build e2e

package runner

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

const setLabels = function.KRMCatalog + "/set-labels:v0.2.0"

func TestOnlyPermittedCallersAreServed(t *testing.T) {
	t.Parallel()
	token := func(args ...string) string {
		return strings.TrimSpace(e2e.Must(e2e.Kubectl("", append([]string{"create", "token", "--namespace", shared.System}, args...)...))(t))
	}
	for _, test := range []struct{ token, want string }{
		{"", "Unauthenticated"},
		{"nonsense", "Unauthenticated"},
		{token("fnpipe-caller"), "Unauthenticated"},
		{token("default", "--audience=fnpipe-runner"), "PermissionDenied"},
		{token("fnpipe-caller", "--audience=fnpipe-runner"), "<nil>"},
	} {
		options := forwarded(t, shared)
		options.Token = func(context.Context) (string, error) { return test.token, nil }
		_, err := connect(t, options).krm(t.Context(), setLabels, "mark: x")
		e2e.WantText(t, err, test.want)
	}
}

func TestTheCLICallsAnAddressWithAToken(t *testing.T) {
	t.Parallel()
	listener, dial := e2e.Must(net.Listen("tcp", "127.0.0.1:0"))(t), forwarded(t, shared).Dial
	defer listener.Close()
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := dial(t.Context()); err == nil {
				go func() { _, _ = io.Copy(far, near); far.Close() }()
				go func() { _, _ = io.Copy(near, far); near.Close() }()
			}
		}
	}()
	dir := folder(t, map[string]string{
		"shop.yaml": configMap,
		".token":    e2e.Must(e2e.Kubectl("", "create", "token", "fnpipe-caller", "--audience=fnpipe-runner", "--namespace", shared.System))(t),
		".ca":       e2e.Must(e2e.Kubectl("", "get", "configmap/fnpipe-runner", `--output=jsonpath={.data.ca\.crt}`, "--namespace", shared.System))(t),
	})
	address := strings.Replace(listener.Addr().String(), "127.0.0.1", "localhost", 1)
	args := []string{"eval", "--runner", address, "--runner-token-file=.token", "--executor=remote", "--image", setLabels, "--output=unwrap"}
	e2e.WantText(t, e2e.Must(cli(t, dir, nil, append(args, "--runner-ca=.ca", "--", "mark=direct")...))(t), "mark: direct")
	_, err := cli(t, dir, nil, append(args, "--", "mark=direct")...)
	e2e.WantText(t, err, "certificate")
}

func TestTheUserRoleIsEnoughForTheCLI(t *testing.T) {
	t.Parallel()
	e2e.Must(e2e.Kubectl("", "create", "rolebinding", "user", "--role=fnpipe-user", "--user=developer", "--namespace", shared.System))(t)
	config := e2e.Must(e2e.Kubectl("", "config", "view", "--minify", "--flatten"))(t)
	dir := folder(t, map[string]string{
		"shop.yaml":  configMap,
		".developer": strings.Replace(config, "\n  user:\n", "\n  user:\n    as: developer\n", 1),
		".stranger":  strings.Replace(config, "\n  user:\n", "\n  user:\n    as: stranger\n", 1),
	})
	args := []string{"eval", "--runner=cluster/" + shared.System, "--executor=remote", "--image", setLabels, "--output=unwrap"}
	e2e.WantText(t, e2e.Must(cli(t, dir, nil, append(args, "--kubeconfig=.developer", "--", "mark=allowed")...))(t), "mark: allowed")
	_, err := cli(t, dir, nil, append(args, "--kubeconfig=.stranger", "--", "mark=x")...)
	e2e.WantText(t, err, `"stranger" cannot create`)
}
