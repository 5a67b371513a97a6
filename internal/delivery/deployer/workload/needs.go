package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/fnpipe/fnpipe/internal/kube"
)

// need is an object, or a key of one, without which the function cannot start.
type need struct {
	kind      kube.Kind
	name, key string
}

// checkNeeds names all that is missing. What the user may not read is left for the pod to report.
func (s *Site) checkNeeds(ctx context.Context, p *Plan) error {
	var missing []error
	for i, n := range p.needs {
		if slices.Contains(p.needs[:i], n) {
			continue
		}
		var object struct{ Data map[string]json.RawMessage }
		switch err := s.Get(ctx, n.kind, p.Namespace, n.name, &object); {
		case kube.IsForbidden(err):
		case kube.IsNotFound(err):
			missing = append(missing, fmt.Errorf("the %s %s does not exist in the namespace %s; create it, or take it out of func.yaml", n.kind.Name, n.name, p.Namespace))
		case err != nil:
			return err
		case n.key != "" && object.Data[n.key] == nil:
			missing = append(missing, fmt.Errorf("the %s %s has no key %s", n.kind.Name, n.name, n.key))
		}
	}
	return errors.Join(missing...)
}
