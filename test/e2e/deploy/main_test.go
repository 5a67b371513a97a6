//go:build e2e

// Package deploy tests the deployers and their commands on a real cluster.
package deploy

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

var (
	serving    = flag.Bool("serving", false, "the cluster runs Knative Serving, so test the knative deployer's pods too")
	triggerCRD = flag.String("trigger-crd", "testdata/trigger.yaml", "the `file` with the CRD of Knative's Trigger")
)

// What every test shares.
var (
	shared *e2e.Install
	// run is this run's namespace, and its part of the registry.
	run = "deploy-" + strings.ToLower(rand.Text()[:5])
	// fetched is the folder that "make e2e-fetch" fills.
	fetched = filepath.Join(e2e.Root(), "bin", "e2e")

	fnpipe, testfn, httpImage string
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait; the command line still overrides it
	flag.Parse()
	if err := runAll(m); err != nil {
		log.Fatal(err)
	}
}

func runAll(m *testing.M) (err error) {
	if _, err := os.Stat(fetched); err != nil {
		return fmt.Errorf(`run "make e2e-fetch" first, where there is a network: %w`, err)
	}
	cluster, err := e2e.Connect()
	if err != nil {
		return err
	}
	defer cluster.Close()
	if fnpipe, err = cluster.Build(e2e.Module + "/cmd/fnpipe"); err != nil {
		return err
	}
	if testfn, err = cluster.Build(e2e.Module + "/test/e2e/deploy/testfn"); err != nil {
		return err
	}
	if httpImage, err = cluster.Push(run+"/testfn:v1", testfn); err != nil {
		return err
	}
	shared, err = cluster.Install(e2e.Options{Name: run, RunnerArgs: []string{"--drain-delay=0s"}, Replicas: map[string]int{"fnpipe-runner": 1}})
	if err == nil && m.Run() != 0 {
		err = errors.New("tests failed")
	}
	if shared != nil {
		err = errors.Join(err, shared.Remove())
	}
	return errors.Join(err, removeKnative())
}
