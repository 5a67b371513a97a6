//go:build e2e

package runner

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

func TestPorchsPortAndKind(t *testing.T) {
	t.Parallel()
	push(t, "porch:v1.2.3", "krm")
	apply(t, porchNamespace, fmt.Sprintf(`
apiVersion: config.porch.kpt.dev/v1alpha1
kind: FunctionConfig
metadata: {name: porch, finalizers: [config.porch.kpt.dev/functionconfig-function-runner]}
spec:
  image: porch
  prefixes: [%q]
  podExecutor: {tags: [v1.2.3], templateOverrides: {container: {env: [{name: GREETING, value: porch}]}}}
`, prefix))
	e2e.Eventually(t, func() error {
		got, err := e2e.Kubectl("", "get", "functionconfigs.config.porch.kpt.dev/porch", "--namespace", porchNamespace,
			"--output=jsonpath={.metadata.finalizers}{.status.functionRunnerObservedGeneration}")
		if err == nil && got != "1" {
			err = fmt.Errorf("its finalizers and generation are %q", got)
		}
		return err
	})

	dial := dialPod(t, replicas(t, shared)[0], 9445)
	conn := e2e.Must(grpc.NewClient("passthrough:///runner", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) })))(t)
	defer conn.Close()
	req := &runnerapi.EvaluateFunctionRequest{Image: prefix + "/porch:v0", Tag: "~1.2", ResourceList: []byte(input("mark: seen"))}
	rsp := &runnerapi.EvaluateFunctionResponse{}
	e2e.Eventually(t, func() error { // the status may have been the other replica's
		err := conn.Invoke(t.Context(), runnerapi.EvaluateMethod, req, rsp)
		if err == nil && !strings.Contains(string(rsp.Log), "greeting=porch") {
			err = fmt.Errorf("the log is %q", rsp.Log)
		}
		return err
	})
	e2e.WantText(t, string(rsp.ResourceList), "labels")

	req.ResourceList = []byte(input("fail: no good"))
	e2e.WantText(t, conn.Invoke(t.Context(), runnerapi.EvaluateMethod, req, rsp), "Internal", "exit code 7", "[error] no good", "host=")
}
