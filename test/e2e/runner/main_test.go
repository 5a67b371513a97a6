//go:build e2e

// Package runner tests the runner on a real cluster, with real pods.
package runner

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

var speed = flag.Bool("speed", false, "run TestSpeed, which needs a quiet machine that can reach the cluster's Services")

// What every test shares.
var (
	shared *e2e.Install
	// porchNamespace holds FunctionConfigs of Porch's kind.
	porchNamespace = "runner-porch-" + strings.ToLower(rand.Text()[:5])
	// prefix is this run's own part of the registry.
	prefix string
	// fnpipe and testfn are programs, and toolImage has testfn as its entrypoint.
	fnpipe, testfn, toolImage string
)

const queueLength = 70

// porchCRD has the names of Porch's, and takes any content.
const porchCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: functionconfigs.config.porch.kpt.dev}
spec:
  group: config.porch.kpt.dev
  scope: Namespaced
  names: {kind: FunctionConfig, plural: functionconfigs}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// withProgram puts testfn in the runner's functions folder.
const withProgram = `- patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: fnpipe-runner, namespace: fnpipe-system}
    spec:
      template:
        spec:
          initContainers:
          - name: programs
            image: %s
            args: [copy, /functions/testfn]
            volumeMounts: [{name: functions, mountPath: /functions}]
            securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          containers:
          - name: runner
            volumeMounts: [{name: functions, mountPath: /functions}]
          volumes: [{name: functions, emptyDir: {}}]
`

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait; the command line still overrides it
	flag.Parse()
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	cluster, err := e2e.Connect()
	if err != nil {
		return err
	}
	defer cluster.Close()
	prefix = cluster.Registry + "/" + porchNamespace
	if fnpipe, err = cluster.Build(e2e.Module + "/cmd/fnpipe"); err != nil {
		return err
	}
	if testfn, err = cluster.Build(e2e.Module + "/test/e2e/runner/testfn"); err != nil {
		return err
	}
	if toolImage, err = cluster.BuildImage("testfn:e2e", e2e.Module+"/test/e2e/runner/testfn"); err != nil {
		return err
	}
	// A cluster that has Porch keeps its own CRD.
	if _, err := e2e.Kubectl(porchCRD, "create", "--filename=-"); err != nil && !strings.Contains(err.Error(), "AlreadyExists") {
		return err
	}
	if _, err := e2e.Kubectl("", "create", "namespace", porchNamespace); err != nil {
		return err
	}
	shared, err = cluster.Install(e2e.Options{
		Name:          "runner",
		RunnerArgs:    []string{"--tag-ttl=1s", "--drain-delay=1s", fmt.Sprint("--queue-length=", queueLength)},
		Replicas:      map[string]int{"fnpipe-runner": 2, "fnpipe-controller": 0},
		Patches:       fmt.Sprintf(withProgram, toolImage),
		Kustomization: "components: [config/porch]\n",
		Edit:          func(manifest string) string { return strings.ReplaceAll(manifest, "porch-fn-system", porchNamespace) },
	})
	if err == nil && m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if shared != nil {
		if err != nil {
			fmt.Fprintln(os.Stderr, shared.Report())
		}
		err = errors.Join(err, shared.Remove())
	}
	_, removeErr := e2e.Kubectl("", "delete", "--wait=false", "namespace", porchNamespace)
	return errors.Join(err, removeErr)
}
