package workload

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/kube"
)

const (
	defaultBroker = "default"
	// maxTriggerStem leaves room for the suffix in a name of 63 characters.
	maxTriggerStem = 46
)

type trigger = Live[struct {
	Broker string
	Filter struct{ Attributes map[string]string }
}, struct{ Conditions kube.Conditions }]

// Triggers returns one Trigger for each distinct subscription. A Trigger's broker
// cannot change, so its name follows its content.
func (p *Plan) Triggers(subscriber kube.Kind) (objects []Object) {
	for _, s := range p.Spec.Deploy.Subscriptions {
		spec := Map{"broker": cmp.Or(s.Source, defaultBroker)}
		if len(s.Filters) > 0 {
			spec["filter"] = Map{"attributes": s.Filters}
		}
		spec["subscriber"] = Map{"ref": Map{"apiVersion": subscriber.APIVersion, "kind": subscriber.Name, "name": p.Spec.Name}}
		content, _ := json.Marshal(spec) // it is all strings
		sum := sha256.Sum256(content)
		name := fmt.Sprintf("%.*s-trigger-%x", maxTriggerStem, p.Spec.Name, sum[:4])
		if !slices.ContainsFunc(objects, func(o Object) bool { return o.Name == name }) {
			objects = append(objects, p.object(kube.Triggers, name, spec))
		}
	}
	return objects
}

func (s *Site) checkEventing(ctx context.Context, req deploy.Request) error {
	if len(req.Spec.Deploy.Subscriptions) == 0 {
		return nil
	}
	if served, err := s.Serves(ctx, kube.Triggers); !served {
		return cmp.Or(err, errors.New("func.yaml has subscriptions, and the cluster has no Knative Eventing; install that, or take them out"))
	}
	var checked []string
	for _, subscription := range req.Spec.Deploy.Subscriptions {
		broker := cmp.Or(subscription.Source, defaultBroker)
		if !slices.Contains(checked, broker) && kube.IsNotFound(s.Get(ctx, kube.Brokers, req.Namespace, broker, nil)) {
			Warn(req, "the Broker %s does not exist in the namespace %s, so no event comes from it yet", broker, req.Namespace)
		}
		checked = append(checked, broker)
	}
	return nil
}

// triggersOf returns those that a deployer made for a function. A user who may not list
// Triggers is taken to have none, since they could not have made any.
func (s *Site) triggersOf(ctx context.Context, main metav1.ObjectMeta) ([]trigger, error) {
	all, err := kube.List[trigger](ctx, s.Client, kube.Triggers, main.Namespace, kube.Selector{})
	if kube.IsNotFound(err) || kube.IsForbidden(err) {
		return nil, nil
	}
	return slices.DeleteFunc(all, func(t trigger) bool {
		// Knative func gives its Triggers an owner and a name of a pattern, but no label.
		name := t.Metadata.Name
		named := t.Metadata.Labels[nameLabel] == main.Name || strings.HasPrefix(name, main.Name+"-trigger-") || strings.HasPrefix(name, main.Name+"-function-trigger-")
		return !named || !slices.ContainsFunc(t.Metadata.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == main.UID })
	}), err
}

func (s *Site) pruneTriggers(ctx context.Context, main metav1.ObjectMeta, keep []Object) (pruned bool, err error) {
	live, err := s.triggersOf(ctx, main)
	for _, t := range live {
		if !slices.ContainsFunc(keep, func(o Object) bool { return o.Kind == kube.Triggers && o.Name == t.Metadata.Name }) {
			pruned, err = true, errors.Join(err, s.Delete(ctx, kube.Triggers, main.Namespace, t.Metadata.Name, t.Metadata.UID))
		}
	}
	return pruned, err
}

func (s *Site) subscriptions(ctx context.Context, main metav1.ObjectMeta) (subscriptions []deploy.Subscription, err error) {
	live, err := s.triggersOf(ctx, main)
	for _, t := range live {
		subscriptions = append(subscriptions, deploy.Subscription{
			Subscription: funcyaml.Subscription{Source: t.Spec.Broker, Filters: t.Spec.Filter.Attributes},
			Trigger:      t.Metadata.Name, Ready: t.Status.Conditions.Get("Ready").Status == "True",
		})
	}
	return subscriptions, err
}
