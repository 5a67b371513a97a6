//go:build e2e

// Package composite tests definitions and composite resources on a real cluster.
//
// The example and the runner's test use the installed Deployment. Each other test
// starts a controller of its own, as a process with that Deployment's ServiceAccount.
package composite

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/internal/testkit/e2e"
)

// servedBy is the label by which each controller finds its own definitions.
const servedBy = "e2e.fnpipe.dev/served-by"

var (
	install *e2e.Install
	// program is fnpipe-cluster, built for this machine.
	program string
	// deployed names a namespace, and the definitions, that the Deployment serves. deployedToo is its other namespace.
	deployed, deployedToo = uniqueName("deployed"), uniqueName("neighbour")
)

func uniqueName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:6]) }

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "16")
	flag.Parse()
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	c, err := e2e.Connect()
	if err != nil {
		return err
	}
	defer c.Close()
	if program, err = c.Build(e2e.Module + "/cmd/fnpipe-cluster"); err != nil {
		return err
	}
	for _, name := range []string{deployed, deployedToo} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if err := c.Create(context.Background(), namespace); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, c.Delete(context.Background(), namespace)) }()
	}
	install, err = c.Install(e2e.Options{
		Name:     "composite",
		Replicas: map[string]int{"fnpipe-runner": 1, "fnpipe-controller": 1},
		Edit: func(manifest string) string {
			const command = "        - controller\n"
			return strings.Replace(manifest, command,
				fmt.Sprintf("%s        - --watch-namespace=%s,%[5]s\n        - --definition-selector=%[3]s=%[2]s\n        - --insecure-registry=%[4]s\n",
					command, deployed, servedBy, c.Registry, deployedToo), 1)
		},
	})
	if install == nil {
		return err
	}
	defer func() { err = errors.Join(err, install.Remove()) }()
	if err == nil && m.Run() != 0 {
		err = errors.New("some tests failed")
	}
	if err != nil {
		return fmt.Errorf("%s\n%w", install.Report(), err)
	}
	return nil
}
