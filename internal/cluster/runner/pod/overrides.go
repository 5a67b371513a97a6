package pod

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
)

// overrides is a FunctionConfig's templateOverrides, checked.
type overrides struct {
	serviceAccount  string
	securityContext json.RawMessage
	setUp, function containerOverrides
}

type containerOverrides struct {
	Resources corev1.ResourceRequirements `json:"resources"`
	Env       []corev1.EnvVar             `json:"env"`
	EnvFrom   []corev1.EnvFromSource      `json:"envFrom"`
}

func parseOverrides(given *v1alpha1.TemplateOverrides) (o overrides, err error) {
	if given == nil {
		return o, nil
	}
	o.serviceAccount, o.securityContext = given.ServiceAccountName, given.SecurityContext
	for _, part := range []struct {
		name string
		text []byte
		into any
	}{
		{"securityContext", given.SecurityContext, &corev1.PodSecurityContext{}},
		{"initContainer", given.InitContainer, &o.setUp},
		{"container", given.Container, &o.function},
	} {
		if err := decodeStrict(part.text, part.into); err != nil {
			return o, fmt.Errorf("spec.podExecutor.templateOverrides.%s: %w", part.name, err)
		}
	}
	return o, nil
}

func decodeStrict(text []byte, into any) error {
	if len(text) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// apply merges, so that an override of one field keeps the template's others.
func (o overrides) apply(spec *corev1.PodSpec, fn, setUp *corev1.Container) {
	if o.serviceAccount != "" {
		spec.ServiceAccountName, spec.DeprecatedServiceAccount = o.serviceAccount, ""
	}
	spec.SecurityContext = cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{})
	_ = decodeStrict(o.securityContext, spec.SecurityContext) // parseOverrides has tried it
	o.function.apply(fn)
	o.setUp.apply(setUp)
}

func (o containerOverrides) apply(c *corev1.Container) {
	requests, limits := merged(c.Resources.Requests, o.Resources.Requests), merged(c.Resources.Limits, o.Resources.Limits)
	// A request may not exceed its limit, so the template's half of a pair yields to the override's.
	for name, request := range requests {
		_, overridden := o.Resources.Limits[name]
		switch limit, limited := limits[name]; {
		case !limited || request.Cmp(limit) <= 0:
		case overridden:
			requests[name] = limit
		default:
			limits[name] = request
		}
	}
	c.Resources.Requests, c.Resources.Limits = requests, limits
	c.Env, c.EnvFrom = mergedEnv(c.Env, o.Env), append(c.EnvFrom, o.EnvFrom...)
}

func merged(base, over corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

func mergedEnv(base, over []corev1.EnvVar) []corev1.EnvVar {
	for _, variable := range over {
		if i := slices.IndexFunc(base, func(v corev1.EnvVar) bool { return v.Name == variable.Name }); i >= 0 {
			base[i] = variable
		} else {
			base = append(base, variable)
		}
	}
	return base
}
