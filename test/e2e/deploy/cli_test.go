//go:build e2e

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/image/clusterimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

func projectOf(t testing.TB, name, fields string) string {
	return folder(t, map[string]string{"func.yaml": fmt.Sprintf("specVersion: 0.36.0\nname: %s\nruntime: go\n%s\n", name, fields)})
}

func created(t testing.TB, name, language, template string) string {
	dir := filepath.Join(t.TempDir(), name)
	says(t, filepath.Dir(dir), "create", "--language", language, "--template", template, name)
	return dir
}

func TestFromCreateToAReply(t *testing.T) {
	t.Parallel()
	for language, base := range map[string]func() (v1.Image, error){"go": nil, "node": imagetest.NodeBase, "python": imagetest.PythonBase} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			s, dir := newSpace(t), created(t, "hello-"+language, language, "http")
			args := []string{"deploy", "--registry", shared.Registry + "/" + run, "--namespace", s.name, "--deployer=raw", "--env", "GREETING=Hi $(USER)"}
			if base != nil {
				image, _, _ := strings.Cut(e2e.Must(clusterimage.Push(t.Context(), &registry.Client{PlainHTTP: []string{shared.Registry}},
					shared.Registry+"/bases/"+language+":e2e", e2e.Must(base())(t)))(t), "@")
				args = append(args, "--base-image", image)
			}
			e2e.WantText(t, says(t, dir, args...), fmt.Sprintf("http://hello-%s.%s.svc\n", language, s.name))
			e2e.WantText(t, says(t, dir, "invoke", "--data", `{"name":"Ada"}`), "Hi $(USER)", "Ada")
			e2e.WantText(t, says(t, dir, "deploy"), "nothing has changed")
			if base == nil {
				if said := says(t, dir, "deploy", "--push=false"); strings.Contains(said, "pushing") || !strings.Contains(said, "nothing has changed") {
					t.Errorf("--push=false said:\n%s", said)
				}
				e2e.WantText(t, says(t, dir, "deploy", "--build=false", "--push"), "pushing", "nothing has changed")
			}
			// invoke goes to a pod. This is the way through the Service.
			e2e.WantText(t, e2e.Must(e2e.Kubectl("", "get", "--raw", "/api/v1/namespaces/"+s.name+"/services/hello-"+language+":http/proxy/"))(t), "Hi $(USER)")
			says(t, dir, "delete")
			e2e.WantText(t, refuses(t, dir, "describe"), "is not deployed in the namespace "+s.name)
		})
	}
}

func TestFromCreateToARenderThroughTheRunner(t *testing.T) {
	t.Parallel()
	dir := created(t, "stamp", "go", "krm")
	image := says(t, dir, "deploy", "--registry", shared.Registry+"/"+run, "--namespace", shared.Functions)
	e2e.WantText(t, image, run+"/stamp@sha256:")
	// Were the function not held to its digest, this release would win.
	e2e.Must(shared.Push(run+"/stamp:v9.0.0", testfn, "krm"))(t)

	const shop = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop # stays\n"
	pkg := folder(t, map[string]string{
		"shop.yaml": shop,
		"Kptfile":   "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: shop}\npipeline:\n  mutators:\n  - {function: stamp, configMap: {owner: ada}}\n",
	})
	e2e.WantText(t, says(t, dir, "invoke", "--target=remote", "--file", filepath.Join(pkg, "shop.yaml")), "the owner is unknown")
	runner := "--runner=cluster/" + shared.System
	says(t, pkg, "lock", runner)
	says(t, pkg, "render", runner)
	wantEqual(t, "rendered", string(e2e.Must(os.ReadFile(filepath.Join(pkg, "shop.yaml")))(t)), shop+"  labels:\n    owner: 'ada'\n")
	e2e.WantText(t, says(t, dir, "describe"), "runner", "krm")
	says(t, dir, "logs")
}

func TestMovingAFunctionLeavesNothingBehindSilently(t *testing.T) {
	t.Parallel()
	e2e.Check(t, installKnative())
	first, second, dir := newSpace(t), newSpace(t), projectOf(t, "mover", "# A comment.")
	says(t, dir, "deploy", "--build=false", "--image", shared.Registry+"/"+run+"/testfn:v1", "--namespace", first.name, "--deployer=raw")
	_, digest, _ := strings.Cut(httpImage, "@")
	e2e.WantText(t, string(e2e.Must(os.ReadFile(filepath.Join(dir, "func.yaml")))(t)), "# A comment.", "testfn@"+digest, "namespace: "+first.name, "deployer: raw")
	e2e.WantText(t, says(t, dir, "logs"), "starting")

	e2e.WantText(t, refuses(t, dir, "deploy", "--build=false", "--deployer=knative", "--service-account=nobody"), "nobody does not exist")
	wantEqual(t, "after a refused move", first.kubectl("get", "deployments", "--output=name"), "deployment.apps/mover\n")
	e2e.WantText(t, says(t, dir, "deploy", "--build=false", "--deployer=knative", "--service-account=default"), "replacing what the raw deployer made")
	wantEqual(t, "raw's", first.kubectl("get", "deployment", "mover", "--ignore-not-found"), "")
	e2e.WantText(t, says(t, dir, "deploy", "--build=false", "--deployer=raw"), "replacing what the knative deployer made")
	wantEqual(t, "Knative's", first.kubectl("get", "ksvc", "--output=name"), "")

	e2e.WantText(t, says(t, dir, "deploy", "--build=false", "--namespace", second.name), "fnpipe delete mover --namespace "+first.name)
	stdout, _, err := cli(t, dir, "list", "--all-namespaces", "--output=json")
	e2e.Check(t, err)
	var listed struct{ Functions []deploy.Status }
	e2e.Check(t, json.Unmarshal([]byte(stdout), &listed))
	e2e.WantText(t, listed, "{mover "+first.name, "{mover "+second.name)
	says(t, dir, "delete", "mover", "--namespace", first.name)
	wantEqual(t, "the first namespace", says(t, dir, "list", "--namespace", first.name, "--output=yaml"), "functions: []\n")
	e2e.WantText(t, says(t, dir, "describe", "--output=yaml"), "namespace: "+second.name, "ready: true")
}

// deployingPod has the rights that docs/deploy.md lists, and a project that it cannot write.
const deployingPod = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: deployer}
rules:
- {apiGroups: [apps, ""], resources: [deployments, services], verbs: [get, list, create, patch, delete]}
- {apiGroups: [""], resources: [pods, events], verbs: [list]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}, subjects: [{kind: ServiceAccount, name: deployer}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {func.yaml: %q}}
---
apiVersion: v1
kind: Pod
metadata: {name: deployer}
spec:
  serviceAccountName: deployer
  restartPolicy: Never
  volumes: [{name: source, configMap: {name: source}}]
  containers:
  - name: deploy
    image: %s
    args: [deploy, --path=/source, --deployer=raw, --build=false, --image=%s]
    volumeMounts: [{name: source, mountPath: /source}]
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
`

func TestAPodDeploysWithItsServiceAccount(t *testing.T) {
	t.Parallel()
	e2e.Check(t, installKnative())
	image := e2e.Must(shared.Push(run+"/fnpipe:e2e", fnpipe))(t)
	for name, c := range map[string]struct{ run, phase, says string }{
		"ready": {"{}", "Succeeded", "inside is ready"},
		// It may not read Secrets, so only the function's pod can tell.
		"missing Secret": {`{envs: [{value: "{{ secret:lost }}"}]}`, "Failed", `secret "lost" not found`},
		"missing volume": {`{volumes: [{configMap: lost, path: /lost}]}`, "Failed", `configmap "lost" not found`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t)
			s.create(fmt.Sprintf(deployingPod, "{specVersion: 0.36.0, name: inside, runtime: go, run: "+c.run+"}", image, httpImage))
			var phase string
			e2e.Eventually(t, func() error {
				if phase = s.field("pod/deployer", "{.status.phase}"); phase == "Pending" || phase == "Running" {
					return fmt.Errorf("the pod is %s", phase)
				}
				return nil
			})
			e2e.WantText(t, phase+": "+s.kubectl("logs", "deployer"), c.phase, c.says)
		})
	}
}
