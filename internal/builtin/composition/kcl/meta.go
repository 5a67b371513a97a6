package kcl

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

// meta is what the items that are instructions, and not resources, have asked for.
type meta struct {
	extra, required map[string]*fnv1.ResourceSelector
	context         *structpb.Struct
	conditions      []struct {
		Target    string        `json:"target"`
		Force     bool          `json:"force"`
		Condition xfn.Condition `json:"condition"`
	}
	events []struct {
		Target string `json:"target"`
		Event  struct {
			Type    *string `json:"type"`
			Reason  *string `json:"reason"`
			Message string  `json:"message"`
		} `json:"event"`
	}
}

func (r *reply) addMeta(kind string, it item) error {
	replaces := func(earlier int) {
		if earlier > 0 {
			r.call.Warnf("%s replaces the earlier item of its kind; put them all in one", it.describe())
		}
	}
	switch {
	case kind == "CompositeConnectionDetails":
		r.addConnectionDetails(it)
		return nil
	case kind == "ExtraResources":
		return r.addExtraResources(it)
	case kind == "RequiredResources" && r.hasRequiredResources:
		return r.addRequiredResources(it)
	case kind == "Conditions" && r.hasConditions:
		replaces(len(r.conditions))
		r.conditions = nil
		return it.read("conditions", &r.conditions)
	case kind == "Events" && r.hasConditions:
		replaces(len(r.events))
		r.events = nil
		return it.read("events", &r.events)
	case kind == "Context" && r.hasConditions:
		var data *structpb.Struct
		err := it.read("data", &data)
		r.context = object.Overlay(r.context, data)
		return err
	}
	return fmt.Errorf("release %s has no such kind in %s; there are CompositeConnectionDetails, ExtraResources, "+
		"Conditions, Events and Context (from v0.11.1), and RequiredResources (from v0.12.2)", r.release, metaAPIVersion)
}

// read decodes a field that must be there.
func (it item) read(field string, into any) error {
	if _, found := it.GetFields()[field]; !found {
		return fmt.Errorf("it needs the field %s", field)
	}
	_, err := xfn.Schema{}.Decode(field, it.GetFields()[field], into)
	return err
}

func (r *reply) addConnectionDetails(it item) {
	data, details := object.Child(it.Struct, "data").GetFields(), map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		text, isString := object.AsString(data[key])
		if !isString {
			r.call.Warnf("%s is ignored as a whole, because data.%s is %s, not a string", it.describe(), key, object.TypeOf(data[key]))
			return
		}
		var err error
		if details[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			r.call.Warnf("%s: data.%s is not valid base64, so its value is cut short; use base64.encode", it.describe(), key)
		}
	}
	if r.composite.ConnectionDetails == nil {
		r.composite.ConnectionDetails = map[string][]byte{}
	}
	maps.Copy(r.composite.ConnectionDetails, details)
}

// requirement has the fields of both kinds, each of which reads its own.
type requirement struct {
	APIVersion     string            `json:"apiVersion"`
	Kind           string            `json:"kind"`
	MatchLabels    map[string]string `json:"matchLabels"`
	MatchName      string            `json:"matchName"`
	MatchNamespace string            `json:"matchNamespace"`
	Name           string            `json:"name"`
	Namespace      string            `json:"namespace"`
}

func (r *reply) addExtraResources(it item) (err error) {
	r.extra, err = addSelectors(r.extra, it, func(key string, wanted requirement) (name, namespace string) {
		if wanted.Name+wanted.Namespace != "" {
			r.call.Warnf("requirement %q: ExtraResources ignores name and namespace; use matchName and matchNamespace", key)
		}
		if wanted.MatchNamespace != "" && !r.hasNamespaces {
			r.call.Warnf("requirement %q: matchNamespace is ignored before release v0.11.6", key)
			return wanted.MatchName, ""
		}
		return wanted.MatchName, wanted.MatchNamespace
	})
	return err
}

func (r *reply) addRequiredResources(it item) (err error) {
	r.required, err = addSelectors(r.required, it, func(key string, wanted requirement) (name, namespace string) {
		if wanted.MatchName+wanted.MatchNamespace != "" {
			r.call.Warnf("requirement %q: RequiredResources ignores matchName and matchNamespace; use name and namespace", key)
		}
		return wanted.Name, wanted.Namespace
	})
	return err
}

func addSelectors(
	selectors map[string]*fnv1.ResourceSelector, it item, place func(key string, wanted requirement) (name, namespace string),
) (map[string]*fnv1.ResourceSelector, error) {
	var requirements map[string]requirement
	if err := it.read("requirements", &requirements); err != nil {
		return nil, err
	}
	if selectors == nil {
		selectors = map[string]*fnv1.ResourceSelector{}
	}
	for _, key := range slices.Sorted(maps.Keys(requirements)) {
		if selectors[key] != nil {
			return nil, fmt.Errorf("an earlier item also has a requirement named %q", key)
		}
		wanted := requirements[key]
		selector := &fnv1.ResourceSelector{ApiVersion: wanted.APIVersion, Kind: wanted.Kind}
		name, namespace := place(key, wanted)
		selector.Match = &fnv1.ResourceSelector_MatchName{MatchName: name}
		if name == "" {
			selector.Match = &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: wanted.MatchLabels}}
		}
		if namespace != "" {
			selector.Namespace = &namespace
		}
		selectors[key] = selector
	}
	return selectors, nil
}

func (r *reply) finishMeta() error {
	rsp := r.call.Response
	if len(r.extra)+len(r.required) > 0 {
		rsp.Requirements = &fnv1.Requirements{ExtraResources: r.extra, Resources: r.required}
	}
	isSet := map[string]bool{}
	for _, c := range r.conditions {
		if slices.Contains([]string{"Ready", "Synced", "Healthy"}, c.Condition.Type) {
			return fmt.Errorf("the condition type %s is reserved for Crossplane", c.Condition.Type)
		}
		if !isSet[c.Condition.Type] || c.Force {
			rsp.Conditions, isSet[c.Condition.Type] = append(rsp.Conditions, c.Condition.Proto(c.Target)), true
		}
	}
	for _, e := range r.events {
		kind := *cmp.Or(e.Event.Type, new("Normal"))
		severity, known := map[string]fnv1.Severity{"Normal": fnv1.Severity_SEVERITY_NORMAL, "Warning": fnv1.Severity_SEVERITY_WARNING}[kind]
		if !known {
			return fmt.Errorf("an event's type must be Normal or Warning, not %q", kind)
		}
		r.call.Report(&fnv1.Result{Severity: severity, Reason: e.Event.Reason, Message: e.Event.Message, Target: xfn.Target(e.Target)})
	}
	if len(r.context.GetFields()) > 0 {
		rsp.Context = object.Merge(rsp.GetContext(), r.context)
	}
	return nil
}
