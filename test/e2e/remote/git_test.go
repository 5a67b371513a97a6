//go:build e2e

package remote

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/testkit/buildtest"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
	"github.com/fnpipe/fnpipe/internal/testkit/pactest"
)

const controller = "https://pac.example.com/hook"

func TestConfigGit(t *testing.T) {
	for _, provider := range []string{"github", "gitlab"} {
		t.Run(provider, func(t *testing.T) {
			s := newSpace(t, nil)
			site := pactest.NewProvider(t, provider, "team/shop")
			buildtest.Write(t, s.dir, map[string]string{
				".git/HEAD": "", "one/func.yaml": "specVersion: 0.36.0\nname: one\nruntime: go\n", "two/func.yaml": "specVersion: 0.36.0\nname: two\nruntime: go\n",
			})
			s.logInHere()
			set := func(dir string) []string {
				return []string{"config", "git", "set", "--path", dir, "--git-url", site.URL + "/team/shop.git", "--git-provider", provider, "--webhook-url", controller}
			}
			state := func() string { return s.kubectl("", "get", "repositories,secrets", "--output=json") }
			empty := state()
			wantText(t, s.fails(set("one")...), "$FNPIPE_GIT_TOKEN")
			s.env = append(s.env, "FNPIPE_GIT_TOKEN=wrong")
			if wantText(t, s.fails(set("one")...), "does not accept the token"); state() != empty {
				t.Error("a bad token changed the cluster")
			}

			s.env = s.env[:len(s.env)-1]
			withToken := s.command(append(set("one"), "--token-stdin")...)
			withToken.Stdin = strings.NewReader(pactest.Token + "\n")
			output, err := withToken.CombinedOutput()
			hooks, before := site.Hooks(), state()
			if err != nil || len(hooks) != 1 || hooks[0].Target != controller || len(hooks[0].Secret) < 20 {
				t.Fatalf("the webhooks are %+v after %v:\n%s", hooks, err, output)
			}
			name := s.kubectl("", "get", "repositories", "--output=jsonpath={.items[0].spec.git_provider.webhook_secret.name}")
			var secret struct{ Data map[string][]byte }
			check(t, api.Get(t.Context(), kube.Secrets, s.name, name, &secret))
			if string(secret.Data["webhook.secret"]) != hooks[0].Secret || string(secret.Data["provider.token"]) != pactest.Token {
				t.Errorf("the Secret has %q", secret.Data)
			}
			wantText(t, before, `"url": "`+site.URL+`/team/shop"`)
			file, err := os.ReadFile(filepath.Join(s.dir, ".tekton", "one.yaml"))
			check(t, err)
			wantText(t, string(file), "dir=one", "[main]", "one-on-push-registry")

			shown := string(output) + string(file) + s.succeeds("config", "git", "set", "--path=one", "--git-provider", provider)
			if again := site.Hooks(); state() != before || len(again) != 1 || again[0] != hooks[0] {
				t.Errorf("a repeat changed something: %+v\n%s", again, state())
			}
			for _, secret := range []string{pactest.Token, hooks[0].Secret, imagetest.Password} {
				if strings.Contains(shown, secret) {
					t.Errorf("%q is shown:\n%s", secret, shown)
				}
			}

			s.succeeds(set("two")...)
			if wantText(t, s.succeeds("config", "git", "remove", "--path=one"), "stay, for two"); len(site.Hooks()) != 1 {
				t.Error("the other function lost its webhook")
			}
			// The function need not be ready to be deleted.
			s.fails("deploy", "--path=two", "--deployer=raw", "--timeout=2s", "--build=false", "--image=127.0.0.1:1/two@sha256:"+strings.Repeat("0", 64))
			wantText(t, s.succeeds("info", "two", "-o", "url"), "http://two.")
			wantText(t, s.succeeds("rm", "--all", "true", "two"), "deleted two", "removed the webhook", "removed the pipeline of two")
			wantText(t, s.succeeds("config", "git", "remove", "--path=two"), "has no pipeline for two")
			if _, err := os.Stat(filepath.Join(s.dir, ".tekton")); err == nil || state() != empty || len(site.Hooks()) > 0 {
				t.Errorf("something is left: %v, %+v\n%s", err, site.Hooks(), state())
			}
		})
	}
}

// TestPush does with the file what Pipelines-as-Code would at a push to a private repository.
func TestPush(t *testing.T) {
	files := shellFunction("pack", "pushed", "", nil)
	s := newSpace(t, files)
	repository, commit := publish(t, "private/"+s.name, "main", files)
	s.logInThere("push")
	const named = "https://github.com/team/hello"
	s.succeeds("config", "git", "set", "--config-local", "--git-url", named, "--registry-secret=push")
	login := url.URL{Scheme: "http", User: url.UserPassword(imagetest.User, imagetest.Password), Host: gitServer}
	s.kubectl("", "create", "secret", "generic", "git-auth", "--from-literal=.git-credentials="+login.String())
	template, err := os.ReadFile(filepath.Join(s.dir, ".tekton", "hello.yaml"))
	check(t, err)
	text := strings.NewReplacer("{{ revision }}", commit, "{{ git_auth_secret }}", "git-auth", named, repository).Replace(string(template))

	var run struct {
		Spec struct {
			TaskRunTemplate map[string]any
			PipelineSpec    json.RawMessage
		}
	}
	var pipeline struct{ Tasks []struct{ TaskSpec any } }
	check(t, yaml.Unmarshal([]byte(text), &run))
	check(t, json.Unmarshal(run.Spec.PipelineSpec, &pipeline))
	s.admits("Pipeline", run.Spec.PipelineSpec)
	s.admits("Task", pipeline.Tasks[0].TaskSpec)
	s.kubectl(text, "create", "--validate=strict", "--filename=-")
	if !realTekton {
		spec := run.Spec.TaskRunTemplate
		spec["taskSpec"] = pipeline.Tasks[0].TaskSpec
		object := tekton.Object{"apiVersion": "tekton.dev/v1", "kind": "TaskRun", "metadata": metav1.ObjectMeta{Name: "push"}, "spec": spec}
		check(t, api.Create(t.Context(), tekton.TaskRuns, s.name, object, nil))
	}
	s.answers("/", "pushed")
}
