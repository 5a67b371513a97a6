package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/knative"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/raw"
	"github.com/fnpipe/fnpipe/internal/delivery/deployer/runner"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

// Place is where functions are deployed. The zero value is where kubectl would look.
type Place struct {
	deploy.Cluster
	// Namespace defaults to the kubeconfig's or, for KRM and composition functions, to fnpipe-functions.
	Namespace string
	// RunnerNamespace is the runner's own, if [runner.Deployer] would not guess it.
	RunnerNamespace string
}

// Of returns the place with, unless it has one, the namespace in which a project was last deployed.
func (place Place) Of(p *project.Project) Place {
	place.Namespace = cmp.Or(place.Namespace, p.Deploy.Namespace, p.Namespace)
	return place
}

func (place Place) runner() deploy.Deployer {
	return runner.Deployer{Cluster: place.Cluster, System: place.RunnerNamespace}
}

func (place Place) deployers() []deploy.Deployer {
	return []deploy.Deployer{knative.Deployer{Cluster: place.Cluster}, raw.Deployer{Cluster: place.Cluster}, place.runner()}
}

// deployerFor returns nil where the choice is the cluster's.
func (place Place) deployerFor(kind funcyaml.Kind, wanted string) (deploy.Deployer, error) {
	if wanted == "" {
		if kind == funcyaml.KRM || kind == funcyaml.Composition {
			return place.runner(), nil
		}
		return nil, nil
	}
	var names []string
	for _, deployer := range place.deployers() {
		if deployer.Name() == wanted {
			return deployer, nil
		}
		names = append(names, deployer.Name())
	}
	return nil, fmt.Errorf("there is no deployer %q: choose one of %s with --deployer", wanted, strings.Join(names, ", "))
}

// defaultDeployer keeps an HTTP or CloudEvents function with its holder, so that installing Knative moves none.
func (place Place) defaultDeployer(ctx context.Context, holder deploy.Deployer) (deploy.Deployer, error) {
	if holder != nil && holder != place.runner() {
		return holder, nil
	}
	serving := knative.Deployer{Cluster: place.Cluster}
	if installed, err := serving.Installed(ctx); installed || err != nil {
		return serving, err
	}
	return raw.Deployer{Cluster: place.Cluster}, nil
}

func (place Place) namespaceFor(deployer deploy.Deployer) (string, error) {
	if place.Namespace != "" || deployer == place.runner() {
		return cmp.Or(place.Namespace, runner.DefaultNamespace), nil
	}
	client, err := kube.New(kube.Options(place.Cluster))
	if err != nil {
		return "", err
	}
	return client.Namespace, nil
}

// survey is what the deployers say that they have.
type survey struct {
	found []deploy.Status
	// denied has the refusals of those that the user may not ask.
	denied     []error
	namespaces []string
}

func (place Place) survey(ctx context.Context, name string, everywhere bool) (s survey, err error) {
	for _, deployer := range place.deployers() {
		ref := deploy.Ref{Name: name}
		if !everywhere {
			if ref.Namespace, err = place.namespaceFor(deployer); err != nil {
				return s, err
			}
		}
		listed, err := deployer.List(ctx, ref)
		switch {
		case err == nil:
			s.found, s.namespaces = append(s.found, listed...), append(s.namespaces, ref.Namespace)
		case !kube.IsForbidden(err):
			return s, err
		// Few users may read the runner's namespace, and this one did not ask for it.
		case deployer != place.runner() || place.Namespace != "" || everywhere:
			s.denied = append(s.denied, err)
		}
	}
	return s, nil
}

// holder returns the deployer that has a function, or [deploy.ErrNotFound].
func (place Place) holder(ctx context.Context, name string) (deploy.Deployer, deploy.Status, error) {
	if name == "" {
		return nil, deploy.Status{}, errors.New("the function's name is empty")
	}
	s, err := place.survey(ctx, name, false)
	if err != nil {
		return nil, deploy.Status{}, err
	}
	if len(s.found) == 0 {
		if len(s.denied) > 0 {
			return nil, deploy.Status{}, fmt.Errorf("cannot find %s: %w", name, s.denied[0])
		}
		return nil, deploy.Status{}, fmt.Errorf("%s %w in the namespace %s", name, deploy.ErrNotFound, strings.Join(slices.Compact(s.namespaces), " or "))
	}
	status := s.found[0]
	deployer, err := place.deployerFor(status.Kind, status.Deployer)
	return deployer, status, err
}
