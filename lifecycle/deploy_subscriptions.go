package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/project"
)

// Subscribe records in func.yaml that a function wants the events of a Knative broker whose
// attributes equal all the filters. The next deployment makes the Trigger.
func Subscribe(p *project.Project, s funcyaml.Subscription) error {
	if kind := p.Kind(); kind == funcyaml.KRM || kind == funcyaml.Composition {
		return fmt.Errorf("%s is a %s function, which takes no events", p.Name, kind)
	}
	if len(validation.IsDNS1123Subdomain(s.Source)) > 0 {
		return fmt.Errorf("%q cannot be the name of a broker", s.Source)
	}
	attribute := regexp.MustCompile(`^[a-z][a-z0-9]*$`)
	for _, name := range slices.Sorted(maps.Keys(s.Filters)) {
		if !attribute.MatchString(name) {
			return fmt.Errorf("%q cannot be an event's attribute, which is lower-case letters and digits, such as type", name)
		}
	}
	if !slices.ContainsFunc(p.Deploy.Subscriptions, sameSubscription(s)) {
		p.Deploy.Subscriptions = append(p.Deploy.Subscriptions, s)
	}
	return p.Save()
}

// Unsubscribe takes a subscription out of func.yaml. The next deployment removes the Trigger.
func Unsubscribe(p *project.Project, s funcyaml.Subscription) error {
	if !slices.ContainsFunc(p.Deploy.Subscriptions, sameSubscription(s)) {
		return fmt.Errorf("%s has no subscription to the broker %s with just these filters", p.Name, s.Source)
	}
	p.Deploy.Subscriptions = slices.DeleteFunc(slices.Clone(p.Deploy.Subscriptions), sameSubscription(s))
	return p.Save()
}

func sameSubscription(a funcyaml.Subscription) func(funcyaml.Subscription) bool {
	return func(b funcyaml.Subscription) bool {
		return a.Source == cmp.Or(b.Source, "default") && maps.Equal(a.Filters, b.Filters)
	}
}
