// Package functionconfig matches the functions that steps name against FunctionConfigs.
package functionconfig

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
)

// Object is a FunctionConfig, from a file or from a cluster.
type Object struct {
	Name string
	// Position says where it is written, such as "functions.yaml:12". It may be empty.
	Position string
	Spec     v1alpha1.FunctionConfigSpec
}

// String names the object in a message.
func (o Object) String() string {
	if o.Position == "" {
		return "FunctionConfig " + o.Name
	}
	return fmt.Sprintf("FunctionConfig %s (%s)", o.Name, o.Position)
}

// ID returns the name by which a step asks for the function.
func (o Object) ID() string { return path.Base(o.Spec.Image) }

// Protocol returns the protocol that the function speaks.
func (o Object) Protocol() function.Protocol {
	return cmp.Or(function.Protocol(o.Spec.Protocol), function.ProtocolKRM)
}

// repositories returns the image's full name under each prefix.
func (o Object) repositories(defaultPrefix string) (names []string) {
	if o.Protocol() == function.ProtocolComposition {
		defaultPrefix = function.CompositionCatalog
	}
	prefixes := o.Spec.Prefixes
	if len(prefixes) == 0 {
		prefixes = []string{""}
	}
	for _, prefix := range prefixes {
		name := strings.TrimSuffix(cmp.Or(prefix, defaultPrefix, function.KRMCatalog), "/") + "/" + o.Spec.Image
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// claim is the tags that one of an object's executors serves.
type claim struct {
	field string
	tags  Tags
}

func (o Object) claims() (claims []claim) {
	if e := o.Spec.GoExecutor; e != nil {
		claims = append(claims, claim{"goExecutor", e.Tags})
	}
	if e := o.Spec.BinaryExecutor; e != nil {
		claims = append(claims, claim{"binaryExecutor", e.Tags})
	}
	if e := o.Spec.PodExecutor; e != nil {
		claims = append(claims, claim{"podExecutor", podTags(e)})
	}
	return claims
}

func podTags(pod *v1alpha1.PodExecutor) Tags {
	if len(pod.Tags) == 0 {
		return Tags{anyTag}
	}
	return pod.Tags
}

// Validate returns the first fault in the object's spec, or nil.
func (o Object) Validate() error {
	spec := o.Spec
	switch protocol := o.Protocol(); {
	case spec.Image == "":
		return errors.New("spec.image is missing")
	case protocol != function.ProtocolKRM && protocol != function.ProtocolComposition:
		return fmt.Errorf("spec.protocol must be %q or %q, not %q", function.ProtocolKRM, function.ProtocolComposition, protocol)
	case len(o.claims()) == 0:
		return errors.New("spec needs at least one of goExecutor, binaryExecutor and podExecutor")
	case spec.BinaryExecutor != nil && spec.BinaryExecutor.Path == "":
		return errors.New("spec.binaryExecutor.path is missing")
	}
	for _, repository := range o.repositories("") {
		if ref, err := function.ByImage(repository, "", ""); err != nil || ref.Repository != repository {
			return fmt.Errorf("spec.prefixes and spec.image make %q, which is not an image name without a tag", repository)
		}
	}
	for _, c := range o.claims() {
		if err := c.tags.validate(); err != nil {
			return fmt.Errorf("spec.%s.tags: %w", c.field, err)
		}
	}
	if spec.PodExecutor != nil {
		return validatePod(spec.PodExecutor)
	}
	return nil
}

func validatePod(pod *v1alpha1.PodExecutor) error {
	if pod.Digest != "" {
		if hex, ok := strings.CutPrefix(pod.Digest, "sha256:"); !ok || len(hex) != 64 || strings.Trim(hex, "0123456789abcdef") != "" {
			return fmt.Errorf("spec.podExecutor.digest %q is not sha256: and 64 hexadecimal digits", pod.Digest)
		}
		if !podTags(pod).Admits("") {
			return errors.New("spec.podExecutor.digest is for an image with no tag, so leave out spec.podExecutor.tags")
		}
	}
	if ttl, err := time.ParseDuration(cmp.Or(pod.TimeToLive, "0")); err != nil || ttl < 0 {
		return fmt.Errorf("spec.podExecutor.timeToLive %q is not a duration, such as 30m", pod.TimeToLive)
	}
	if min(pod.MaxParallelExecutions, pod.PreferredMaxQueueLength, pod.MinWarm) < 0 {
		return errors.New("spec.podExecutor: maxParallelExecutions, preferredMaxQueueLength and minWarm cannot be negative")
	}
	if pod.MaxParallelExecutions > 0 && pod.MinWarm > pod.MaxParallelExecutions {
		return errors.New("spec.podExecutor.minWarm is more than maxParallelExecutions")
	}
	if o := pod.TemplateOverrides; o != nil {
		for _, part := range [][]byte{o.SecurityContext, o.InitContainer, o.Container} {
			if len(part) > 0 && part[0] != '{' {
				return errors.New("spec.podExecutor.templateOverrides: securityContext, initContainer and container must be mappings")
			}
		}
	}
	return nil
}
