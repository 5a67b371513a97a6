//go:build e2e

package remote

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

func TestHostBuilderWithTheAccountsCredentials(t *testing.T) {
	s := newSpace(t, map[string]string{
		"func.yaml": "specVersion: 0.36.0\nname: hello\nruntime: go\n",
		"go.mod":    "module function\n\ngo 1.21\n",
		"handle.go": "package function\n\nimport (\"net/http\"; \"os\")\n\nfunc Handle(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(os.Getenv(\"WORD\"))) }\n",
	})
	s.logInThere("shared")
	s.kubectl("", "patch", "serviceaccount", "fnpipe-builder", "--patch", `{"imagePullSecrets": [{"name": "absent"}, {"name": "shared"}]}`)
	s.succeeds("deploy", "--remote", "--deployer=raw", "--env", "WORD=from go")
	s.answers("/", "from go")
	s.recorded()
	s.isClean()
}

func TestPackFromAnUpload(t *testing.T) {
	s := newSpace(t, shellFunction("pack", "uploaded", `  buildEnvs: [{name: WORD, value: "{{ env:LOCAL }}"}]`, map[string]string{
		".funcignore": "*.key\n", "private.key": "ignored",
		"hook.sh": `echo building; printf %s "$WORD" >word; if [ -e private.key ] || [ -e /fnpipe-logins ]; then exit 1; fi`,
	}))
	const word = `$(HOME) $(context.taskRun.name) "a"`
	s.env = append(s.env, "LOCAL="+word)
	s.logInHere()
	wantText(t, s.succeeds("deploy", "--remote"), "[build] building\n", "[deploy] deployed "+guardedRegistry, "hello is ready in the namespace "+s.name)
	s.answers("/", "uploaded")
	s.answers("/word", word)
	first := s.recorded()
	wantText(t, s.succeeds("deploy", "--remote"), "nothing has changed")
	if second := s.recorded(); second != first {
		t.Errorf("the same source gave %s, then %s", first, second)
	}
	s.isClean()
}

func TestS2IFromGitWithANamedSecret(t *testing.T) {
	const branch, dir = `a$(HOME)$(context.taskRun.name)%41;{{x}}`, `-p $(HOME) $$ 'b'`
	s := newSpace(t, shellFunction("s2i", "local", "", nil))
	files := map[string]string{}
	for name, text := range shellFunction("s2i", "from git", "", nil) {
		files[dir+"/"+name] = text
	}
	url, _ := publish(t, s.name, branch, files)
	s.logInThere("push")
	wantText(t, s.succeeds("deploy", "--remote", "--git-url", url+"#"+branch, "--git-dir="+dir, "--registry-secret=push"), "[fetch] fetched")
	s.answers("/", "from git")
	s.recorded()
	s.isClean()
}

func TestFailuresNameTheirStep(t *testing.T) {
	for name, test := range map[string]struct {
		files  map[string]string
		args   []string
		wanted []string
	}{
		"build": {map[string]string{"hook.sh": "echo no luck; exit 3"}, nil, []string{"[build] no luck", `the step "build" failed`}},
		"push":  {nil, nil, []string{"denied access", "--registry-secret", `the step "push" failed`}},
		"start": {nil, []string{"--build-service-account=default"}, []string{"may not get, list, create, patch, delete deployments.apps", "fnpipe remote rbac default | kubectl apply", `the step "start" failed`}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t, shellFunction("pack", "", "", test.files))
			e2e.Eventually(t, func() error {
				_, err := e2e.Kubectl("", "get", "serviceaccount", "default", "--namespace", s.name)
				return err
			})
			wantText(t, s.fails(append([]string{"deploy", "--remote"}, test.args...)...), test.wanted...)
			s.isClean()
		})
	}
}

func TestFunctionThatCrashesIsRecorded(t *testing.T) {
	s := newSpace(t, shellFunction("pack", "", "", map[string]string{"start.sh": "echo last words; exit 7"}))
	s.logInHere()
	wantText(t, s.fails("deploy", "--remote"), "last words", `the step "deploy" failed`)
	s.recorded()
}

func TestInterruptCancels(t *testing.T) {
	s := newSpace(t, shellFunction("pack", "", "", map[string]string{"hook.sh": "echo asleep; sleep 600"}))
	s.logInHere()
	cmd := s.command("deploy", "--remote")
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	var log buildtest.Log
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if _, _ = log.Write([]byte(lines.Text() + "\n")); lines.Text() == "[build] asleep" {
			inspectRun(s)
			check(t, cmd.Process.Signal(os.Interrupt))
		}
	}
	if cmd.Wait() == nil {
		t.Error("it succeeded")
	}
	wantText(t, log.String(), "cancelling the TaskRun", "interrupted")
	s.isClean()
}

// inspectRun looks at a run that is under way.
func inspectRun(s *space) {
	if text := s.kubectl("", "get", "taskruns,pods", "--output=json"); strings.Contains(text, imagetest.Password) || strings.Contains(text, `"script"`) {
		s.Errorf("the run has a password or a script:\n%s", text)
	}
	if owners := s.kubectl("", "get", "secrets", "--output=jsonpath={.items[*].metadata.ownerReferences[*].kind}"); owners != "TaskRun TaskRun" {
		s.Errorf("the Secrets' owners are %q", owners)
	}
	// A TaskRun's CRD takes any taskSpec, but a Task's has its schema.
	spec := json.RawMessage(s.kubectl("", "get", "taskruns", "--output=jsonpath={.items[0].spec.taskSpec}"))
	s.admits("Task", spec)
}

// admits has the API server validate one of Tekton's objects strictly.
func (s *space) admits(kind string, spec any) {
	s.Helper()
	text, err := json.Marshal(map[string]any{"apiVersion": "tekton.dev/v1", "kind": kind, "metadata": map[string]string{"name": "trial"}, "spec": spec})
	check(s.T, err)
	s.kubectl(string(text), "create", "--dry-run=server", "--validate=strict", "--filename=-")
}

func TestWhatTheClusterLacks(t *testing.T) {
	s := newSpace(t, shellFunction("pack", "", "", nil))
	wantText(t, s.fails("deploy", "--remote", "--build-service-account=absent"), "has no ServiceAccount absent", "fnpipe remote rbac absent")
	wantText(t, s.fails("deploy", "--remote", "--registry-secret=absent"), "has no Secret absent")
	if !realTekton {
		wantText(t, withoutTekton, "has no Tekton Pipelines", "https://tekton.dev/docs/installation")
	}
	s.isClean()
}
