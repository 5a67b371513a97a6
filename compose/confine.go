package compose

import (
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// SelectsEnvironment reports whether a selector asks for EnvironmentConfigs, Crossplane's or fnpipe's.
func SelectsEnvironment(selector *fnv1.ResourceSelector) bool {
	group := object.Identity{APIVersion: selector.GetApiVersion()}.Group()
	return selector.GetKind() == crossplane.EnvironmentKind && (group == crossplane.APIExtensionsGroup || group == crossplane.OwnGroup)
}

// confine returns the selector that the composite resource may use in place of the
// one that a function gave. Naming a namespace also rules out every cluster-scoped kind.
func (r *run) confine(selector *fnv1.ResourceSelector) (*fnv1.ResourceSelector, error) {
	own := object.Identify(r.Composite).Namespace
	if !r.Confine || own == "" || selector.GetNamespace() == own || SelectsEnvironment(selector) || r.declares(selector) {
		return selector, nil
	}
	if asked := selector.GetNamespace(); asked != "" {
		return nil, fmt.Errorf("a composite resource in namespace %s may not read %s in namespace %s, "+
			"unless a step declares it under requirements.requiredResources", own, selector.GetKind(), asked)
	}
	return &fnv1.ResourceSelector{ApiVersion: selector.GetApiVersion(), Kind: selector.GetKind(), Match: selector.GetMatch(), Namespace: &own}, nil
}

func (r *run) declares(selector *fnv1.ResourceSelector) bool {
	for _, s := range r.steps {
		for _, declared := range s.declared.GetResources() {
			if proto.Equal(declared, selector) {
				return true
			}
		}
	}
	return false
}
