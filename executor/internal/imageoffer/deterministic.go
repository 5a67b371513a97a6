package imageoffer

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
)

// deterministic are the catalog's functions that have no use for the clock or for random numbers.
// Those that run a user's program, such as starlark, gatekeeper and render-helm-chart, may use both.
var deterministic = []string{
	"apply-replacements", "apply-setters", "create-setters", "ensure-name-substring", "kubeconform", "kubeval", "list-setters",
	"remove-local-config-resources", "search-replace", "set-annotations", "set-image", "set-labels", "set-namespace", "upsert-resource",
}

func isDeterministic(repository string) bool {
	return slices.Contains(deterministic, path.Base(repository)) && slices.Contains(function.CatalogPrefixes(function.ProtocolKRM), path.Dir(repository))
}

// Fingerprint returns an [executor.Offer.Fingerprint], which is nil if the function is given anything of this machine.
// open fetches the image, and names it together with the way in which it is run.
func Fingerprint(req executor.Request, access oci.Access, open func(context.Context) (string, error)) func(context.Context) (string, error) {
	if access.Network || access.AsCurrentUser || len(access.Mounts)+len(access.Env)+len(req.Env) > 0 {
		return nil
	}
	return func(ctx context.Context) (string, error) {
		image, err := open(ctx)
		return fmt.Sprintf("%s %s %q %#v", image, runtime.GOARCH, access.Environment(), req.Limits), err
	}
}
