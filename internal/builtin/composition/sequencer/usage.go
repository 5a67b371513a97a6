package sequencer

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

const (
	legacyUsageAPIVersion = "apiextensions.crossplane.io/v1beta1"
	usageAPIVersion       = "protection.crossplane.io/v1beta1"
	maxUsageName          = 63
)

// users returns the observed resources that a member stands for.
func (s *pass) users(m member) ([]string, error) {
	names, err := m.among(s.observed, true)
	return slices.DeleteFunc(names, func(name string) bool {
		return s.skipsUsages && s.isUsage(object.Identify(s.observed[name].GetResource()))
	}), err
}

func (p *program) isUsage(id object.Identity) bool {
	if p.in.UsageVersion == "v1" {
		return id.APIVersion == legacyUsageAPIVersion && id.Kind == "Usage"
	}
	return id.APIVersion == usageAPIVersion && (id.Kind == "Usage" || id.Kind == "ClusterUsage")
}

// protectExisting is [pass.protect] for those of a member's desired resources that exist.
func (s *pass) protectExisting(m member, users []string) error {
	used, err := m.among(s.desired, true)
	if err != nil {
		return err
	}
	return s.protect(slices.DeleteFunc(used, func(name string) bool { return s.observed[name] == nil }), users)
}

// protect makes a Usage for each pair, so that what is used is deleted after its users.
func (s *pass) protect(used, users []string) error {
	for _, by := range users {
		for _, of := range used {
			if s.observed[of] == nil {
				return fmt.Errorf("%q is ready but does not exist, so %q can have no Usage of it; releases before v0.6.0 crash on that", of, by)
			}
			usage := s.usage(object.Identify(s.observed[of].GetResource()), object.Identify(s.observed[by].GetResource()))
			s.usages[by+"-"+of+"-usage"] = &fnv1.Resource{Resource: usage, Ready: fnv1.Ready_READY_TRUE}
		}
	}
	return nil
}

func (p *program) usage(of, by object.Identity) *structpb.Struct {
	apiVersion, kind, namespace := usageAPIVersion, "Usage", of.Namespace
	if p.in.UsageVersion == "v1" {
		apiVersion, namespace = legacyUsageAPIVersion, ""
	} else if namespace == "" {
		kind = "ClusterUsage"
	}
	party := func(id object.Identity) *structpb.Value {
		return structpb.NewStructValue(object.SetText(object.Strings("apiVersion", id.APIVersion, "kind", id.Kind), id.Name, "resourceRef", "name"))
	}
	return &structpb.Struct{Fields: object.Fields{
		"apiVersion": structpb.NewStringValue(apiVersion),
		"kind":       structpb.NewStringValue(kind),
		"metadata":   structpb.NewStructValue(object.Strings("name", usageName(of, by), "namespace", namespace)),
		"spec": object.Map(object.Fields{
			"of": party(of), "by": party(by),
			"reason": structpb.NewStringValue("dependency"), "replayDeletion": structpb.NewBoolValue(p.in.ReplayDeletion),
		}),
	}}
}

func usageName(of, by object.Identity) string {
	pair := strings.ToLower(strings.Join([]string{by.Kind, by.Name, of.Kind, of.Name}, "-"))
	sum := sha256.Sum256([]byte(pair))
	suffix := fmt.Sprintf("-%x-dependency", sum[:3])
	if room := maxUsageName - len(suffix); len(pair) > room {
		pair = strings.TrimSuffix(pair[:room], "-")
	}
	return pair + suffix
}
