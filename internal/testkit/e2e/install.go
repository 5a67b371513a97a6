//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Install is one copy of config/ with images of this source tree. Copies share only the CRDs.
type Install struct {
	*Cluster
	// System and Functions stand for the namespaces fnpipe-system and fnpipe-functions.
	System, Functions string
	// Manifest is what was last applied.
	Manifest string
}

// Options shape an install.
type Options struct {
	// Name starts the namespaces' names, which end in something random.
	Name string
	// RunnerArgs are added to those that let the runner use the test registry.
	RunnerArgs []string
	// Replicas sets the size of Deployments, by name. Zero leaves a component off.
	// The controller is off unless it is named, since it would act on other tests' objects.
	Replicas map[string]int
	// Patches are more entries of the overlay's patches, each starting with "- ".
	Patches string
	// Kustomization is more text for the overlay, which has config/ beside it as "config".
	// It may not set resources, images, patches or replicas.
	Kustomization string
	// Tree and Image, if set, stand in for this source tree and its image of fnpipe-cluster, by digest.
	Tree, Image string
	// Edit, if set, changes the final manifest.
	Edit func(manifest string) string
}

const overlay = `resources: [config]
images:
- {name: ghcr.io/fnpipe/fnpipe-cluster, newName: %[1]s/fnpipe-cluster, digest: "%[2]s"}
- {name: ghcr.io/fnpipe/fnpipe-wrapper, newName: %[1]s/fnpipe-wrapper, digest: "%[3]s"}
patches:
- target: {kind: Deployment, name: fnpipe-runner}
  patch: |
`

// Install applies config/ and waits for its Deployments. The caller calls Remove, even after an error.
func (c *Cluster) Install(options Options) (*Install, error) {
	in := c.Reserve(options.Name)
	return in, in.Deploy(options)
}

// Reserve chooses the namespaces of an install, and makes nothing.
func (c *Cluster) Reserve(name string) *Install {
	name += "-" + strings.ToLower(rand.Text()[:5])
	return &Install{Cluster: c, System: name + "-system", Functions: name + "-functions"}
}

// Deploy applies config/, perhaps again, and waits for its Deployments.
func (in *Install) Deploy(options Options) error {
	manifest, err := in.render(options)
	if err != nil {
		return err
	}
	in.Manifest = strings.NewReplacer("fnpipe-system", in.System, "fnpipe-functions", in.Functions).Replace(manifest)
	if options.Edit != nil {
		in.Manifest = options.Edit(in.Manifest)
	}
	if _, err = Kubectl(in.Manifest, "apply", "--filename=-"); err != nil {
		return err
	}
	return Await(in.Available)
}

// Images pushes fnpipe-cluster and fnpipe-wrapper with the tag e2e, once, and returns them by digest.
func (c *Cluster) Images() (cluster, wrapper string, err error) {
	c.images.Do(func() {
		if c.images.cluster, c.images.err = c.BuildImageWithKCL("fnpipe-cluster"); c.images.err == nil {
			c.images.wrapper, c.images.err = c.BuildImage("fnpipe-wrapper:e2e", Module+"/cmd/fnpipe-wrapper")
		}
	})
	return c.images.cluster, c.images.wrapper, c.images.err
}

func (c *Cluster) render(options Options) (string, error) {
	cluster, wrapper, err := c.Images()
	if err != nil {
		return "", err
	}
	digestOf := func(image string) string { return image[strings.IndexByte(image, '@')+1:] }
	text := fmt.Sprintf(overlay, c.Registry, digestOf(cmp.Or(options.Image, cluster)), digestOf(wrapper))
	for _, arg := range append([]string{"--insecure-registry=" + c.Registry, "--allow-registry=" + c.Registry}, options.RunnerArgs...) {
		text += fmt.Sprintf("    - {op: add, path: /spec/template/spec/containers/0/args/-, value: %q}\n", arg)
	}
	text += options.Patches + "replicas:\n"
	if _, asked := options.Replicas["fnpipe-controller"]; !asked {
		text += "- {name: fnpipe-controller, count: 0}\n"
	}
	for deployment, count := range options.Replicas {
		text += fmt.Sprintf("- {name: %q, count: %d}\n", deployment, count)
	}
	dir, err := os.MkdirTemp(c.Scratch, "overlay")
	if err != nil {
		return "", err
	}
	if err := errors.Join(
		os.CopyFS(filepath.Join(dir, "config"), os.DirFS(filepath.Join(cmp.Or(options.Tree, Root()), "config"))),
		os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(text+options.Kustomization), 0o666),
	); err != nil {
		return "", err
	}
	return Kubectl("", "kustomize", dir)
}

// Root returns the top of the source tree.
func Root() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "config", "kustomization.yaml")); err == nil {
			return dir
		}
	}
	panic("the end-to-end tests must run inside the source tree")
}

// Available returns nil if every Deployment has just its wanted replicas, all current and ready.
func (in *Install) Available() error {
	var list appsv1.DeploymentList
	if err := in.List(context.Background(), &list, client.InNamespace(in.System)); err != nil {
		return err
	}
	for _, d := range list.Items {
		want, s := *d.Spec.Replicas, d.Status
		if s.ObservedGeneration < d.Generation || s.Replicas != want || s.UpdatedReplicas != want || s.ReadyReplicas != want {
			return fmt.Errorf("%s has %d of %d replicas ready", d.Name, s.ReadyReplicas, want)
		}
	}
	return nil
}

// Report describes the pods and their logs, for a test that failed.
func (in *Install) Report() string {
	var report strings.Builder
	for _, args := range [][]string{
		{"get", "pods", "--output=wide", "--namespace", in.System},
		{"get", "pods", "--output=wide", "--namespace", in.Functions},
		{"logs", "--prefix", "--tail=60", "--selector=app.kubernetes.io/name", "--namespace", in.System},
	} {
		output, err := Kubectl("", args...)
		if report.WriteString(output); err != nil {
			report.WriteString(err.Error())
		}
	}
	return report.String()
}

// Remove starts the deletion of everything but the CRDs.
func (in *Install) Remove() error {
	names, err := Kubectl("", "get", "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings", "--output=name")
	// The controller's policy protects them, if a test has left a definition or an Object.
	_, _ = Kubectl("", "annotate", "--overwrite", "namespace", in.System, in.Functions, "fnpipe.dev/release=true")
	doomed := []string{"delete", "--wait=false", "--ignore-not-found", "namespace/" + in.System, "namespace/" + in.Functions}
	for name := range strings.FieldsSeq(names) {
		if strings.Contains(name, "/"+in.System) {
			doomed = append(doomed, name)
		}
	}
	_, deleteErr := Kubectl("", doomed...)
	return errors.Join(err, deleteErr)
}
