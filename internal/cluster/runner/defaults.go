package runner

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/genpkgcontext"
)

// installDefaults gives each builtin a FunctionConfig, and leaves alone one that has lost
// its label. These are not in config/, since one kubectl apply cannot create both a kind
// and its objects, and since they must list the releases of this very build.
func installDefaults(ctx context.Context, api client.Client, namespace string) error {
	var existing cluster.FunctionConfigList
	if err := api.List(ctx, &existing, client.InNamespace(namespace)); err != nil {
		return fmt.Errorf("cannot list FunctionConfigs: %w", err)
	}
	byName := map[string]cluster.FunctionConfig{}
	for _, config := range existing.Items {
		byName[config.Name] = config
	}
	for _, f := range builtin.Functions() {
		var err error
		switch config, exists := byName[f.ID]; {
		case !exists:
			meta := metav1.ObjectMeta{Namespace: namespace, Name: f.ID, Labels: map[string]string{cluster.DefaultLabel: "true"}}
			err = api.Create(ctx, &cluster.FunctionConfig{ObjectMeta: meta, Spec: defaultSpec(f)})
		case config.Labels[cluster.DefaultLabel] == "true" && !reflect.DeepEqual(config.Spec, defaultSpec(f)):
			before := client.MergeFrom(config.DeepCopy())
			config.Spec = defaultSpec(f)
			err = api.Patch(ctx, &config, before)
		}
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("cannot write the FunctionConfig %s: %w", f.ID, err)
		}
	}
	return nil
}

func defaultSpec(f builtin.Function) v1alpha1.FunctionConfigSpec {
	prefixes := function.CatalogPrefixes(f.Protocol)
	if f.ID == genpkgcontext.Definition.ID {
		prefixes = []string{"builtins"} // kpt has it built in too, so no catalog has its image
	} else if len(f.Prefixes) > 0 {
		prefixes = f.Prefixes
	}
	return v1alpha1.FunctionConfigSpec{Image: f.ID, Prefixes: prefixes, Protocol: string(f.Protocol), GoExecutor: &v1alpha1.GoExecutor{Tags: f.Releases}}
}
