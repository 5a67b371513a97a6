package statustransformer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

// match tries the resources in order of name. The releases take them in a random one.
func (s *pass) match(m matcher) (captures, bool, error) {
	resources, err := s.resourcesOf(m)
	if len(resources) == 0 || len(m.Conditions) == 0 {
		return nil, false, err
	}
	captured, matched, err := s.matchInOrder(m, resources)
	if matched && len(captured) > 0 && len(resources) > 1 {
		slices.Reverse(resources)
		if other, _, _ := s.matchInOrder(m, resources); !maps.Equal(captured, other) {
			s.call.Warnf("a matcher captures different text from several resources; in a cluster, which one is used changes from run to run")
		}
	}
	return captured, matched, err
}

func (s *pass) resourcesOf(m matcher) (resources []*structpb.Struct, err error) {
	chosen := map[string]*structpb.Struct{}
	for i, r := range m.Resources {
		pattern, err := cached(&s.patterns, r.Name, regexp.Compile)
		if err != nil {
			return nil, fmt.Errorf("resources[%d].name: %w", i, err)
		}
		for name, observed := range s.call.Request.GetObserved().GetResources() {
			if pattern.MatchString(name) {
				chosen[name] = observed.GetResource()
			}
		}
		for key, extra := range s.extra {
			if m.ExtraResources && pattern.MatchString(key) {
				chosen[key] = extra
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		resources = append(resources, chosen[name])
	}
	if m.Composite {
		resources = append(resources, s.call.Composite())
	}
	return resources, nil
}

func (p *program) matchInOrder(m matcher, resources []*structpb.Struct) (captures, bool, error) {
	anyResource := m.Type == "AnyResourceMatchesAnyCondition" || m.Type == "AnyResourceMatchesAllConditions"
	anyCondition := m.Type == "AnyResourceMatchesAnyCondition" || m.Type == "AllResourcesMatchAnyCondition"
	captured := captures{}
	for _, resource := range resources {
		count := 0
		for i, w := range m.Conditions {
			matched, err := p.matchCondition(w, resource, captured)
			if err != nil {
				return nil, false, fmt.Errorf("conditions[%d].message: %w", i, err)
			}
			if matched {
				count++
			}
			if matched && anyResource && anyCondition || !matched && !anyCondition {
				break
			}
		}
		// One resource decides: any that matches, or any that does not.
		if matched := count == len(m.Conditions) || anyCondition && count > 0; matched == anyResource {
			return captured, matched, nil
		}
	}
	return captured, !anyResource, nil
}

// matchCondition adds to captured if the resource has the condition.
func (p *program) matchCondition(w wanted, resource *structpb.Struct, captured captures) (bool, error) {
	c, hasStatus := xfn.FindCondition(object.Field(resource, "status"), w.Type)
	if !hasStatus && p.absentIsUnknown {
		c.Status = "Unknown"
	}
	if w.Reason != nil && *w.Reason != c.Reason || w.Status != nil && *w.Status != c.Status {
		return false, nil
	}
	if w.Message == nil {
		return true, nil
	}
	pattern, err := cached(&p.patterns, *w.Message, regexp.Compile)
	if err != nil {
		return false, err
	}
	groups := pattern.FindStringSubmatch(c.Message)
	for i := 1; i < len(groups); i++ {
		captured[pattern.SubexpNames()[i]] = groups[i]
	}
	return groups != nil, nil
}

// extraResources returns what function-extra-resources has left in the context, by the names that matchers see.
func extraResources(fnContext *structpb.Struct) (map[string]*structpb.Struct, error) {
	malformed := func(path string, value *structpb.Value, want string) error {
		return fmt.Errorf("the context's %s%s must be %s, not %s", xfn.ExtraResourcesKey, path, want, object.TypeOf(value))
	}
	found, lists := map[string]*structpb.Struct{}, object.Field(fnContext, xfn.ExtraResourcesKey)
	if lists != nil && lists.GetStructValue() == nil {
		return nil, malformed("", lists, "an object")
	}
	for _, into := range slices.Sorted(maps.Keys(lists.GetStructValue().GetFields())) {
		list := object.Field(lists.GetStructValue(), into)
		if list.GetListValue() == nil {
			return nil, malformed("."+into, list, "an array")
		}
		for i, item := range list.GetListValue().GetValues() {
			if item.GetStructValue() == nil {
				return nil, malformed(fmt.Sprintf(".%s[%d]", into, i), item, "an object")
			}
			id := object.Identify(item.GetStructValue())
			found[strings.Join([]string{"extra-resource", into, id.Group(), id.Kind, id.Namespace, id.Name}, ".")] = item.GetStructValue()
		}
	}
	return found, nil
}
