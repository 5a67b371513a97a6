// Package funcyaml has the types of func.yaml, the file that describes a function's
// project. The format is that of Knative func, with two more kinds of function.
package funcyaml

import (
	"cmp"
	"strconv"
	"time"
)

const (
	// FileName is the file's name in a project's folder.
	FileName = "func.yaml"
	// SpecVersion is the version of the format that these types describe.
	SpecVersion = "0.36.0"
)

// Kind is how a function is called.
type Kind string

// The kinds of function.
const (
	HTTP        Kind = "http"
	CloudEvent  Kind = "cloudevent"
	KRM         Kind = "krm"
	Composition Kind = "composition"
)

// File is a whole func.yaml.
type File struct {
	SpecVersion string `json:"specVersion"`
	Name        string `json:"name"`
	// Runtime is the language: go, node, typescript, python, rust, quarkus or springboot.
	Runtime string `json:"runtime"`
	// Registry is the prefix of the image's name, where Image does not give the whole.
	Registry         string `json:"registry,omitempty"`
	RegistryInsecure bool   `json:"registryInsecure,omitempty"`
	Image            string `json:"image,omitempty"`
	Namespace        string `json:"namespace,omitempty"`
	Domain           string `json:"domain,omitempty"`
	Deployer         string `json:"deployer,omitempty"`
	// Created is a time in RFC 3339.
	Created string `json:"created,omitempty"`
	// Invoke is the kind of function. The default is http.
	Invoke Kind   `json:"invoke,omitempty"`
	Build  Build  `json:"build,omitzero"`
	Run    Run    `json:"run,omitzero"`
	Deploy Deploy `json:"deploy,omitzero"`
}

// Kind returns Invoke, or its default.
func (f *File) Kind() Kind {
	if f.Invoke == "" {
		return HTTP
	}
	return f.Invoke
}

// Health returns the health endpoints, with their defaults.
func (f *File) Health() HealthEndpoints {
	return HealthEndpoints{
		Liveness:  cmp.Or(f.Deploy.HealthEndpoints.Liveness, "/health/liveness"),
		Readiness: cmp.Or(f.Deploy.HealthEndpoints.Readiness, "/health/readiness"),
	}
}

// Build says how the image is made.
type Build struct {
	Git Git `json:"git,omitzero"`
	// Builder is host, pack or s2i.
	Builder string `json:"builder,omitempty"`
	// BuilderImages is keyed by builder.
	BuilderImages      map[string]string `json:"builderImages,omitempty"`
	Buildpacks         []string          `json:"buildpacks,omitempty"`
	BuildEnvs          []Env             `json:"buildEnvs,omitempty"`
	BaseImage          string            `json:"baseImage,omitempty"`
	PVCSize            string            `json:"pvcSize,omitempty"`
	RemoteStorageClass string            `json:"remoteStorageClass,omitempty"`
	Volumes            []BuildVolume     `json:"volumes,omitempty"`
}

// Git is where a remote build finds the source.
type Git struct {
	URL        string `json:"url,omitempty"`
	Revision   string `json:"revision,omitempty"`
	ContextDir string `json:"contextDir,omitempty"`
}

// BuildVolume shows a folder of the host to a builder's container.
type BuildVolume struct {
	HostPath string `json:"hostPath"`
	Path     string `json:"path"`
}

// Run says what the function has when it runs.
type Run struct {
	Volumes []Volume `json:"volumes,omitempty"`
	Envs    []Env    `json:"envs,omitempty"`
	// StartTimeout is a duration, such as 90s.
	StartTimeout string `json:"startTimeout,omitempty"`
	// Kafka is read and kept for func. A function that has it cannot be deployed.
	Kafka *Kafka `json:"kafka,omitempty"`
}

// Kafka is the topic from which func lets a function take its events.
type Kafka struct {
	Brokers       string `json:"brokers"`
	Topic         string `json:"topic"`
	ConsumerGroup string `json:"consumerGroup"`
}

// Timeout returns StartTimeout, or its default of a minute.
func (r Run) Timeout() (time.Duration, error) {
	text := cmp.Or(r.StartTimeout, "0")
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		text += "ns" // as func reads a bare number
	}
	timeout, err := time.ParseDuration(text)
	return cmp.Or(timeout, time.Minute), err
}

// Env is a variable. One with no name takes every key of a Secret or ConfigMap.
type Env struct {
	Name string `json:"name,omitempty"`
	// Value is text, or a reference that [ParseValue] reads.
	Value string `json:"value"`
}

// Volume is mounted at Path, from exactly one source.
type Volume struct {
	Secret                string    `json:"secret,omitempty"`
	ConfigMap             string    `json:"configMap,omitempty"`
	PersistentVolumeClaim *Claim    `json:"persistentVolumeClaim,omitempty"`
	EmptyDir              *EmptyDir `json:"emptyDir,omitempty"`
	Path                  string    `json:"path"`
}

// Claim names a PersistentVolumeClaim.
type Claim struct {
	ClaimName string `json:"claimName"`
	ReadOnly  bool   `json:"readOnly,omitempty"`
}

// EmptyDir is scratch space.
type EmptyDir struct {
	Medium    string `json:"medium,omitempty"`
	SizeLimit string `json:"sizeLimit,omitempty"`
}

// Deploy says how the function runs in a cluster.
type Deploy struct {
	// Namespace is where the function was last deployed.
	Namespace string `json:"namespace,omitempty"`
	// Image is what was last deployed, by digest.
	Image string `json:"image,omitempty"`
	// Deployer is what last deployed it.
	Deployer           string            `json:"deployer,omitempty"`
	Annotations        map[string]string `json:"annotations,omitempty"`
	Options            Options           `json:"options,omitzero"`
	Labels             []Label           `json:"labels,omitempty"`
	HealthEndpoints    HealthEndpoints   `json:"healthEndpoints,omitzero"`
	ServiceAccountName string            `json:"serviceAccountName,omitempty"`
	ImagePullSecret    string            `json:"imagePullSecret,omitempty"`
	Subscriptions      []Subscription    `json:"subscriptions,omitempty"`
	// ManagementDisabled is read and kept for func's operator. It has no effect here.
	ManagementDisabled bool `json:"managementDisabled,omitempty"`
}

// Label goes on the function's objects. Its value may refer to a local variable.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}

// HealthEndpoints are the paths that the cluster probes.
type HealthEndpoints struct {
	Liveness  string `json:"liveness,omitempty"`
	Readiness string `json:"readiness,omitempty"`
}

// Subscription sends a broker's events to the function.
type Subscription struct {
	Source  string            `json:"source"`
	Filters map[string]string `json:"filters,omitempty"`
}

// Options size the function.
type Options struct {
	Scale     Scale     `json:"scale,omitzero"`
	Resources Resources `json:"resources,omitzero"`
}

// Scale bounds the number of replicas, and says what adds one.
type Scale struct {
	Min *int64 `json:"min,omitempty"`
	Max *int64 `json:"max,omitempty"`
	// Metric is concurrency or rps.
	Metric      string   `json:"metric,omitempty"`
	Target      *float64 `json:"target,omitempty"`
	Utilization *float64 `json:"utilization,omitempty"`
}

// Resources are those of one replica.
type Resources struct {
	Requests Requests `json:"requests,omitzero"`
	Limits   Limits   `json:"limits,omitzero"`
}

// Requests are Kubernetes quantities.
type Requests struct {
	CPU    string `json:"cpu,omitempty"`
	Memory string `json:"memory,omitempty"`
}

// Limits are Kubernetes quantities, and the most requests at once.
type Limits struct {
	CPU         string `json:"cpu,omitempty"`
	Memory      string `json:"memory,omitempty"`
	Concurrency *int64 `json:"concurrency,omitempty"`
}
