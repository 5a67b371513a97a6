package project

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	quantity "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

var builders = []string{"host", "pack", "s2i"}

// checker collects the faults of a file.
type checker struct {
	name string
	// root gives lines, and is nil for a file in memory.
	root   *yamltree.Node
	faults []error
}

func validate(f *funcyaml.File, name string, root *yamltree.Node) error {
	c := &checker{name: name, root: root}
	c.require(len(validation.IsDNS1123Label(f.Name)) == 0, "name", "%q is not 1 to 63 lower-case letters, digits and inner dashes", f.Name)
	c.require(f.Runtime != "", "runtime", "name the function's language")
	c.oneOf("invoke", string(f.Invoke), string(funcyaml.HTTP), string(funcyaml.CloudEvent), string(funcyaml.KRM), string(funcyaml.Composition))
	c.oneOf("build.builder", f.Build.Builder, builders...)
	c.envs("build.buildEnvs", f.Build.BuildEnvs, false)
	c.envs("run.envs", f.Run.Envs, true)
	c.volumes(f.Run.Volumes)
	timeout, err := f.Run.Timeout()
	c.require(err == nil && timeout > 0, "run.startTimeout", "%q is no duration, such as 90s", f.Run.StartTimeout)
	c.labels(f.Deploy.Labels)
	c.options(f.Deploy.Options)
	return errors.Join(c.faults...)
}

func (c *checker) require(holds bool, field, format string, args ...any) {
	if !holds {
		c.faults = append(c.faults, resource.AtFile(c.name, &yamltree.Error{Line: c.line(field), Message: field + ": " + fmt.Sprintf(format, args...)}))
	}
}

// line returns that of a field, or of as much of its path as is there.
func (c *checker) line(field string) int {
	node, line := c.root, c.root.Line()
	for step := range strings.FieldsFuncSeq(field, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if index, err := strconv.Atoi(step); err == nil {
			node = node.Item(index)
		} else {
			node = node.Get(step)
		}
		if node.Line() > 0 {
			line = node.Line()
		}
	}
	return line
}

func (c *checker) oneOf(field, value string, allowed ...string) {
	c.require(value == "" || slices.Contains(allowed, value), field, "%q is none of %s", value, strings.Join(allowed, ", "))
}

func (c *checker) quantity(field, value string) {
	_, err := quantity.ParseQuantity(value)
	c.require(value == "" || err == nil, field, "%q is no quantity, such as 500m or 256Mi", value)
}

func (c *checker) value(entry, text string, inCluster bool) (value funcyaml.Value, fromCluster bool) {
	value, err := funcyaml.ParseValue(text)
	c.require(err == nil, entry+".value", "%v", err)
	fromCluster = value.Source == funcyaml.FromSecret || value.Source == funcyaml.FromConfigMap
	c.require(inCluster || !fromCluster, entry+".value", "only text or {{ env:NAME }} can be used here")
	return value, fromCluster
}

func (c *checker) envs(list string, envs []funcyaml.Env, inCluster bool) {
	seen := map[string]bool{}
	for i, env := range envs {
		entry := fmt.Sprintf("%s[%d]", list, i)
		value, fromCluster := c.value(entry, env.Value, inCluster)
		whole := fromCluster && value.Key == ""
		if env.Name == "" {
			c.require(whole, entry, "a variable needs a name, unless it takes a whole Secret or ConfigMap")
			continue
		}
		c.require(len(validation.IsEnvVarName(env.Name)) == 0, entry+".name", "%q is not letters, digits, '_', '-' and '.', with no digit first", env.Name)
		c.require(!seen[env.Name], entry+".name", "%s is given twice", env.Name)
		c.require(!whole, entry+".value", "a variable with a name takes one key, as in {{ %s:%s:KEY }}", value.Source, value.Text)
		seen[env.Name] = true
	}
}

func (c *checker) labels(labels []funcyaml.Label) {
	for i, label := range labels {
		entry := fmt.Sprintf("deploy.labels[%d]", i)
		c.require(len(validation.IsQualifiedName(label.Key)) == 0, entry+".key", "%q is no label's key, such as team or example.com/team", label.Key)
		if value, _ := c.value(entry, label.Value, false); value.Source == funcyaml.Literal {
			err := checkLabelValue(value.Text)
			c.require(err == nil, entry+".value", "%q %v", value.Text, err)
		}
	}
}

func checkLabelValue(text string) error {
	if len(validation.IsValidLabelValue(text)) > 0 {
		return errors.New("is not at most 63 letters and digits, with '-', '_' or '.' between them")
	}
	return nil
}

func (c *checker) volumes(volumes []funcyaml.Volume) {
	seen := map[string]bool{}
	for i, v := range volumes {
		entry := fmt.Sprintf("run.volumes[%d]", i)
		sources := slices.DeleteFunc([]bool{v.Secret != "", v.ConfigMap != "", v.PersistentVolumeClaim != nil, v.EmptyDir != nil}, func(given bool) bool { return !given })
		c.require(len(sources) == 1, entry, "give exactly one of secret, configMap, persistentVolumeClaim and emptyDir")
		c.require(v.Path != "", entry+".path", "say where the volume is mounted")
		c.require(v.Path == "" || !seen[path.Clean(v.Path)], entry+".path", "another volume is mounted at %s", v.Path)
		seen[path.Clean(v.Path)] = true
		if claim := v.PersistentVolumeClaim; claim != nil {
			c.require(claim.ClaimName != "", entry+".persistentVolumeClaim.claimName", "name the claim")
		}
		if v.EmptyDir != nil {
			c.oneOf(entry+".emptyDir.medium", v.EmptyDir.Medium, "Memory")
			c.quantity(entry+".emptyDir.sizeLimit", v.EmptyDir.SizeLimit)
		}
	}
}

func (c *checker) options(o funcyaml.Options) {
	const scale, resources = "deploy.options.scale.", "deploy.options.resources."
	s, limits := o.Scale, o.Resources.Limits
	c.require(s.Min == nil || *s.Min >= 0, scale+"min", "it cannot be negative")
	c.require(s.Max == nil || *s.Max >= 0, scale+"max", "it cannot be negative")
	c.require(s.Min == nil || s.Max == nil || *s.Max <= 0 || *s.Max >= *s.Min, scale+"max", "it is less than min")
	c.oneOf(scale+"metric", s.Metric, "concurrency", "rps")
	c.require(s.Target == nil || *s.Target >= 0.01, scale+"target", "it must be at least 0.01")
	c.require(s.Utilization == nil || *s.Utilization >= 1 && *s.Utilization <= 100, scale+"utilization", "it must be from 1 to 100")
	c.quantity(resources+"requests.cpu", o.Resources.Requests.CPU)
	c.quantity(resources+"requests.memory", o.Resources.Requests.Memory)
	c.quantity(resources+"limits.cpu", limits.CPU)
	c.quantity(resources+"limits.memory", limits.Memory)
	c.require(limits.Concurrency == nil || *limits.Concurrency >= 0, resources+"limits.concurrency", "it cannot be negative")
}
