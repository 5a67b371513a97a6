//go:build e2e

package remote

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/project"
)

// space is a namespace, and a user with a project.
type space struct {
	*testing.T
	name, dir, home string
	env             []string
}

// shellFunction returns a project for the test's builders. more are further lines of func.yaml's build.
func shellFunction(builder, answer, more string, files map[string]string) map[string]string {
	all := imagetest.ShellFunction(answer)
	all["func.yaml"] = fmt.Sprintf("specVersion: 0.36.0\nname: hello\nruntime: node\ndeployer: raw\nbuild:\n  builder: %s\n  builderImages: {%[1]s: %q}\n%s", builder, images[builder+"-builder"], more)
	maps.Copy(all, files)
	return all
}

func newSpace(t *testing.T, files map[string]string) *space {
	t.Parallel()
	s := &space{T: t, name: "remote-" + strings.ToLower(rand.Text()[:6]), dir: t.TempDir(), home: t.TempDir()}
	buildtest.Write(t, s.dir, files)
	s.kubectl("", "create", "namespace", s.name)
	t.Cleanup(func() { s.kubectl("", "delete", "namespace", s.name, "--wait=false") })
	var steps []string
	for _, name := range tekton.ImageNames {
		steps = append(steps, name+"="+images[name])
	}
	s.env = []string{
		"HOME=" + s.home, "DOCKER_CONFIG=" + s.home + "/.docker", "KUBECONFIG=" + os.Getenv("KUBECONFIG"), "FUNC_NAMESPACE=" + s.name,
		"FUNC_REGISTRY=" + guardedRegistry + "/" + s.name, "FNPIPE_INSECURE_REGISTRY=" + guardedRegistry + "," + cluster.Registry,
		"FNPIPE_STEP_IMAGE=" + strings.Join(steps, ","),
	}
	s.kubectl(s.succeeds("remote", "rbac"), "apply", "--filename=-")
	return s
}

func (s *space) kubectl(stdin string, args ...string) string {
	s.Helper()
	output, err := e2e.Kubectl(stdin, append(args, "--namespace="+s.name)...)
	check(s.T, err)
	return output
}

func (s *space) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), fnpipe, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *space) succeeds(args ...string) string {
	s.Helper()
	output, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.Fatalf("fnpipe %q: %v\n%s", args, err, output)
	}
	return string(output)
}

func (s *space) fails(args ...string) string {
	s.Helper()
	output, err := s.command(args...).CombinedOutput()
	if err == nil {
		s.Fatalf("fnpipe %q succeeded:\n%s", args, output)
	}
	return string(output)
}

func (s *space) logInHere() { check(s.T, (&imagetest.Registry{Host: guardedRegistry}).LogIn(s.home)) }

func (s *space) logInThere(secret string) {
	s.kubectl("", "create", "secret", "docker-registry", secret, "--docker-server="+guardedRegistry, "--docker-username="+imagetest.User, "--docker-password="+imagetest.Password)
}

// answers waits for the function's Service to answer a path with a text.
func (s *space) answers(path, want string) {
	s.Helper()
	e2e.Eventually(s.T, func() error {
		got, err := e2e.Kubectl("", "get", "--raw", "/api/v1/namespaces/"+s.name+"/services/hello:http/proxy"+path)
		if err == nil && got != want {
			s.Fatalf("the function answered %q, want %q", got, want)
		}
		return err
	})
}

// recorded returns func.yaml's image, if that is the one that runs.
func (s *space) recorded() string {
	s.Helper()
	p, err := project.Open(s.dir)
	check(s.T, err)
	running := s.kubectl("", "get", "deployment", "hello", "--output=jsonpath={.spec.template.spec.containers[0].image}")
	if d := p.Deploy; d.Image != running || !strings.Contains(running, "@sha256:") || d.Namespace != s.name || d.Deployer != "raw" {
		s.Fatalf("func.yaml records %+v, and %s runs", d, running)
	}
	return running
}

// isClean fails if anything of a run is left. Only the pod may take a while to go.
func (s *space) isClean() {
	s.Helper()
	list := func(kinds string) string {
		return s.kubectl("", "get", kinds, "--selector="+tekton.FunctionLabel, "--output=name")
	}
	if left := list("taskruns,secrets"); left != "" {
		s.Fatalf("left behind: %s", left)
	}
	e2e.Eventually(s.T, func() error {
		if left := list("pods"); left != "" {
			return fmt.Errorf("left behind: %s", left)
		}
		return nil
	})
}
