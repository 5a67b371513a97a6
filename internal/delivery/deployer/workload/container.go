package workload

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

const (
	// ContainerName and Port are those of an HTTP or CloudEvents function, as in Knative.
	ContainerName = "user-container"
	Port          = 8080
)

func (p *Plan) readEnvs(source *project.Project) error {
	variables, err := source.Variables()
	for _, v := range variables {
		from := string(v.Source)
		switch {
		case v.Source == funcyaml.Literal:
			// Kubernetes expands $(NAME), and reads $$ as $.
			p.env = append(p.env, Compact(Map{"name": v.Name, "value": strings.ReplaceAll(v.Text, "$", "$$")}))
			continue
		case v.Name == "":
			p.envFrom = append(p.envFrom, Map{from + "Ref": Map{"name": v.Text}})
		default:
			p.env = append(p.env, Map{"name": v.Name, "valueFrom": Map{from + "KeyRef": Map{"name": v.Text, "key": v.Key}}})
		}
		kind := kube.Secrets
		if v.Source == funcyaml.FromConfigMap {
			kind = kube.ConfigMaps
		}
		p.needs = append(p.needs, need{kind, v.Text, v.Key})
	}
	return err
}

func (p *Plan) readVolumes() {
	for i, v := range p.Spec.Run.Volumes {
		volume, readOnly := Map{}, true
		if v.Secret != "" {
			volume["secret"] = Map{"secretName": v.Secret}
			p.needs = append(p.needs, need{kind: kube.Secrets, name: v.Secret})
		}
		if v.ConfigMap != "" {
			volume["configMap"] = Map{"name": v.ConfigMap}
			p.needs = append(p.needs, need{kind: kube.ConfigMaps, name: v.ConfigMap})
		}
		if claim := v.PersistentVolumeClaim; claim != nil {
			volume["persistentVolumeClaim"], readOnly = Map{"claimName": claim.ClaimName, "readOnly": claim.ReadOnly}, claim.ReadOnly
			p.needs = append(p.needs, need{kind: kube.Claims, name: claim.ClaimName})
		}
		if dir := v.EmptyDir; dir != nil {
			volume["emptyDir"], readOnly = Compact(Map{"medium": dir.Medium, "sizeLimit": dir.SizeLimit}), false
		}
		volume["name"] = fmt.Sprint("volume-", i)
		mount := Map{"name": volume["name"], "mountPath": v.Path}
		if readOnly {
			mount["readOnly"] = true
		}
		p.volumes, p.mounts = append(p.volumes, volume), append(p.mounts, mount)
	}
}

func (p *Plan) readOptions() {
	d := p.Spec.Deploy
	requests, limits := d.Options.Resources.Requests, d.Options.Resources.Limits
	p.resources = Compact(Map{
		"requests": Compact(Map{"cpu": requests.CPU, "memory": requests.Memory}),
		"limits":   Compact(Map{"cpu": limits.CPU, "memory": limits.Memory}),
	})
	if d.ServiceAccountName != "" {
		p.needs = append(p.needs, need{kind: kube.ServiceAccounts, name: d.ServiceAccountName})
	}
	if d.ImagePullSecret != "" {
		p.needs = append(p.needs, need{kind: kube.Secrets, name: d.ImagePullSecret})
	}
}

// Settings returns the container's variables and resources.
func (p *Plan) Settings() Map {
	return Compact(Map{"env": p.env, "envFrom": p.envFrom, "resources": p.resources})
}

// PodSpec returns the pod of an HTTP or CloudEvents function, and its one container.
// It meets the restricted Pod Security level.
func (p *Plan) PodSpec() (pod, container Map) {
	d, health := p.Spec.Deploy, p.Spec.Health()
	start, _ := p.Spec.Run.Timeout() // a project is checked when it is opened
	probe := func(path string) Map { return Map{"path": path, "port": Port} }
	container = p.Settings()
	// The runtimes of Knative func listen only on loopback without this.
	if !slices.ContainsFunc(p.env, func(env Map) bool { return env["name"] == "ADDRESS" }) {
		container["env"] = append(slices.Clone(p.env), Map{"name": "ADDRESS", "value": "0.0.0.0"})
	}
	container["name"], container["image"], container["volumeMounts"] = ContainerName, p.Image, p.mounts
	container["ports"] = []Map{{"containerPort": Port, "protocol": "TCP"}}
	container["readinessProbe"] = Map{"httpGet": probe(health.Readiness)}
	container["livenessProbe"] = Map{
		"httpGet":             probe(health.Liveness),
		"initialDelaySeconds": int(math.Ceil(start.Seconds())), "timeoutSeconds": 5,
	}
	container["securityContext"] = Map{
		"runAsNonRoot": true, "allowPrivilegeEscalation": false,
		"capabilities": Map{"drop": []string{"ALL"}}, "seccompProfile": Map{"type": "RuntimeDefault"},
	}
	// A Service's links would be variables such as FUNC_PORT, which runtimes read.
	pod = Map{"containers": []Map{Compact(container)}, "volumes": p.volumes, "serviceAccountName": d.ServiceAccountName, "enableServiceLinks": false}
	if d.ImagePullSecret != "" {
		pod["imagePullSecrets"] = []Map{{"name": d.ImagePullSecret}}
	}
	return Compact(pod), container
}
