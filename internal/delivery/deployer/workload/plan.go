// Package workload is what the deployers share: a function's labels and container, and
// applying, watching and reaching its objects.
package workload

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

// The labels and annotations of a function's objects. kindAnnotation is fnpipe's own, and the others are Knative func's.
const (
	nameLabel          = "function.knative.dev/name"
	runtimeLabel       = "function.knative.dev/runtime"
	functionLabel      = "boson.dev/function"
	domainLabel        = "func.domain"
	deployerAnnotation = "function.knative.dev/deployer"
	kindAnnotation     = "fnpipe.dev/kind"
)

// Map is a part of a manifest.
type Map = map[string]any

// Plan is a function that has been checked, with its local variables read.
type Plan struct {
	deploy.Function
	Labels, Annotations map[string]string

	env, envFrom, volumes, mounts []Map
	resources                     Map
	needs                         []need
}

// NewPlan checks a function for a deployer that serves these kinds.
func NewPlan(f deploy.Function, deployer string, kinds ...funcyaml.Kind) (*Plan, error) {
	if !slices.Contains(kinds, f.Spec.Kind()) {
		return nil, fmt.Errorf("the %s deployer runs %s and %s functions, and %s is of kind %s", deployer, kinds[0], kinds[1], f.Spec.Name, f.Spec.Kind())
	}
	if err := checkRef(f.Ref()); err != nil {
		return nil, err
	}
	kafka := map[string]bool{"run.kafka": f.Spec.Run.Kafka != nil}
	if err := Refuse(deployer, "take it out, and have a Knative KafkaSource send the topic's events to the function", kafka); err != nil {
		return nil, err
	}
	p := &Plan{Function: f, Annotations: map[string]string{}}
	maps.Copy(p.Annotations, f.Spec.Deploy.Annotations)
	p.Annotations[deployerAnnotation], p.Annotations[kindAnnotation] = deployer, string(f.Spec.Kind())
	source := &project.Project{File: f.Spec}
	if err := errors.Join(p.readLabels(source), p.readEnvs(source)); err != nil {
		return nil, err
	}
	p.readVolumes()
	p.readOptions()
	return p, nil
}

// checkRef keeps a name from changing the meaning of a path or a selector.
func checkRef(ref deploy.Ref) error {
	for _, part := range [][2]string{{"function", ref.Name}, {"namespace", ref.Namespace}} {
		if len(validation.IsDNS1123Label(part[1])) > 0 {
			return fmt.Errorf("%q cannot be the name of a %s: use up to 63 lower-case letters, digits and inner dashes", part[1], part[0])
		}
	}
	return nil
}

func (p *Plan) readLabels(source *project.Project) (err error) {
	if p.Labels, err = source.Labels(); err != nil {
		return err
	}
	own := map[string]string{nameLabel: p.Spec.Name, runtimeLabel: p.Spec.Runtime, functionLabel: "true"}
	if p.Spec.Domain != "" {
		own[domainLabel] = p.Spec.Domain
	}
	for key, value := range own {
		if given, taken := p.Labels[key]; taken && given != value {
			return fmt.Errorf("%s: the label %s identifies the function, and cannot be set", funcyaml.FileName, key)
		}
		p.Labels[key] = value
	}
	return nil
}

// Object is a manifest, and where it goes.
type Object struct {
	Kind kube.Kind
	Name string
	Body deploy.Manifest
}

// Object returns an object with the function's name, labels and annotations.
func (p *Plan) Object(kind kube.Kind, spec any) Object { return p.object(kind, p.Spec.Name, spec) }

func (p *Plan) object(kind kube.Kind, name string, spec any) Object {
	metadata := Map{"name": name, "namespace": p.Namespace, "labels": p.Labels, "annotations": p.Annotations}
	return Object{kind, name, Map{"apiVersion": kind.APIVersion, "kind": kind.Name, "metadata": metadata, "spec": spec}}
}

// Manifests returns the objects' bodies.
func Manifests(objects []Object) (manifests []deploy.Manifest) {
	for _, o := range objects {
		manifests = append(manifests, o.Body)
	}
	return manifests
}

// Compact removes the fields that are empty, and returns m.
func Compact(m Map) Map {
	maps.DeleteFunc(m, func(_ string, value any) bool {
		switch value := value.(type) {
		case string:
			return value == ""
		case Map:
			return len(value) == 0
		case []Map:
			return len(value) == 0
		case *int64:
			return value == nil
		}
		return false
	})
	return m
}
