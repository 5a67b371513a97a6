//go:build e2e

// Package remote tests remote builds on a real cluster, with real pods. If the cluster has
// Tekton it is used. Otherwise its CRDs are installed, and the tests stand in for its controller.
package remote

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/delivery/pac"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

//go:embed tekton-module.txt
var tektonModule string

// What every test shares.
var (
	cluster *e2e.Cluster
	api     *kube.Client
	fnpipe  string
	// withoutTekton is what deploy said before the CRDs were installed, if the tests installed them.
	withoutTekton string
	realTekton    bool
)

// repositoryCRD has the names of Pipelines-as-Code's, and those of its fields that fnpipe sets.
const repositoryCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: repositories.pipelinesascode.tekton.dev}
spec:
  group: pipelinesascode.tekton.dev
  scope: Namespaced
  names: {kind: Repository, plural: repositories}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              url: {type: string}
              git_provider:
                type: object
                properties:
                  type: {type: string}
                  url: {type: string}
                  secret: &key {type: object, properties: {name: {type: string}, key: {type: string}}}
                  webhook_secret: *key
`

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if cluster, err = e2e.Connect(); err != nil {
		return err
	}
	defer cluster.Close()
	if api, err = kube.New(kube.Options{}); err != nil {
		return err
	}
	if fnpipe, err = cluster.Build(e2e.Module + "/cmd/fnpipe"); err != nil {
		return err
	}
	if err := errors.Join(pushImages(), startServers()); err != nil {
		return err
	}
	if realTekton, err = api.Serves(ctx, tekton.TaskRuns); err != nil {
		return err
	}
	var crds string
	if served, _ := api.Serves(ctx, pac.Repositories); !served {
		crds = repositoryCRD
	}
	if !realTekton {
		text, err := tektonCRDs()
		if err != nil {
			return err
		}
		crds, withoutTekton = crds+text, deployAnything()
		go standInForTekton(ctx)
	}
	if crds != "" {
		defer func() {
			_, removal := e2e.Kubectl(crds, "delete", "--filename=-")
			err = errors.Join(err, removal)
		}()
		if _, err := e2e.Kubectl(crds, "create", "--filename=-"); err != nil {
			return err
		}
		if _, err := e2e.Kubectl(crds, "wait", "--for=condition=Established", "--timeout="+e2e.Patience.String(), "--filename=-"); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}

// tektonCRDs reads them from Tekton's Go module, which is in no go.mod.
func tektonCRDs() (text string, err error) {
	download := exec.Command("go", "mod", "download", "-json", strings.TrimSpace(tektonModule))
	download.Dir = cluster.Scratch
	output, _ := download.Output()
	var module struct{ Dir, Error string }
	if err := json.Unmarshal(output, &module); err != nil || module.Dir == "" {
		return "", fmt.Errorf("cannot get %s: %s", strings.TrimSpace(tektonModule), module.Error)
	}
	for _, kind := range []string{"taskrun", "pipelinerun", "task", "pipeline"} {
		crd, err := os.ReadFile(filepath.Join(module.Dir, "config", "300-crds", "300-"+kind+".yaml"))
		if err != nil {
			return "", err
		}
		// Their webhook, which converts between versions, is not there.
		body, _, _ := strings.Cut(string(crd), "\n  conversion:")
		text += "\n---\n" + body
	}
	return text, nil
}

func deployAnything() string {
	_ = os.WriteFile(filepath.Join(cluster.Scratch, "func.yaml"), []byte("specVersion: 0.36.0\nname: any\nruntime: go\n"), 0o644)
	output, _ := exec.Command(fnpipe, "deploy", "--remote", "--path", cluster.Scratch, "--registry", cluster.Registry).CombinedOutput()
	return string(output)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Fatalf("want %q in:\n%s", want, got)
		}
	}
}
