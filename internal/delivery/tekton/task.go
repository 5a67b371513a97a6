// Package tekton describes a function's build and deployment as one Tekton task, and runs that.
// The first step copies fnpipe to a shared folder, and every step runs "fnpipe remote step" in its
// own image. So there is no script, and no volume that outlives the pod.
package tekton

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/builderimage"
	"github.com/fnpipe/fnpipe/internal/delivery/builder/cnb"
)

// The steps' names.
const (
	StepStart   = "start"
	StepFetch   = "fetch"
	StepReceive = "receive"
	StepPrepare = "prepare"
	StepBuild   = "build"
	StepPush    = "push"
	StepDeploy  = "deploy"
)

// Paths in the steps' containers.
const (
	// SharedDir is seen by every step.
	SharedDir = "/fnpipe-run"
	Program   = SharedDir + "/fnpipe"
	// SettingsFile, if it is there, is a func.yaml as JSON that replaces the source's own.
	SettingsFile = "/fnpipe-settings/" + SettingsKey
	// LoginsDir, if it is there, is the job's Secret with registry credentials. PullSecretsDir has a folder for each of its others.
	LoginsDir, PullSecretsDir = "/fnpipe-logins", "/fnpipe-pull"
	// GitLoginFile, if it is there, is in the format of git's credential store.
	GitLoginFile = gitLoginDir + "/.git-credentials"
	// ResultFile takes a deploy.Result as JSON.
	ResultFile = "/tekton/results/" + resultName

	gitLoginDir = "/fnpipe-git"
	resultName  = "deployed"
)

// The keys of the Secrets that fnpipe makes.
const (
	SettingsKey = "func.json"
	LoginsKey   = ".dockerconfigjson"
)

// Object is a Kubernetes object or a part of one.
type Object = map[string]any

// Job is what a task does.
type Job struct {
	// Git is where the source is. With no URL, the source is uploaded.
	Git funcyaml.Git
	// Pushed takes the commit and the git credentials from Pipelines-as-Code.
	Pushed  bool
	Runtime string
	// Arguments are the first step's, which passes them on.
	Arguments Arguments
	// Images replace the default ones, by the names in [ImageNames].
	Images map[string]string
	// SettingsSecret and LoginsSecret name Secrets that the pod waits for, unless they are empty.
	SettingsSecret, LoginsSecret string
	// OptionalLogins takes the place of LoginsSecret, and need not exist.
	OptionalLogins string
	// PullSecrets are the last resort for a registry, and need not exist.
	PullSecrets []string
}

// ImageNames are the keys of [Job.Images].
var ImageNames = []string{"fnpipe", "git", "toolchain", "s2i", "buildah"}

func (j Job) image(role string) string {
	return cmp.Or(j.Images[role], map[string]string{
		"fnpipe":    "ghcr.io/fnpipe/fnpipe:latest",
		"git":       "docker.io/alpine/git:latest",
		"toolchain": toolchain.Named(j.Runtime).ToolsImage,
		"s2i":       "quay.io/openshift-pipeline/s2i:nightly",
		"buildah":   "quay.io/buildah/stable:v1.31.0",
	}[role])
}

// Check refuses a job whose text could be taken for something else.
func (j Job) Check() error {
	for role, image := range j.Images {
		if !slices.Contains(ImageNames, role) {
			return fmt.Errorf("there is no step image %q: choose one of %s", role, strings.Join(ImageNames, ", "))
		}
		if _, err := name.ParseReference(image); err != nil {
			return fmt.Errorf("the step image %s=%s is not an image's name", role, image)
		}
	}
	for _, secret := range append([]string{j.LoginsSecret}, j.PullSecrets...) {
		if err := CheckName("Secret", secret); err != nil && secret != "" {
			return err
		}
	}
	if j.Git.URL == "" {
		return nil
	}
	return CheckGit(j.Git)
}

// CheckName refuses what cannot name an object of a kind.
func CheckName(kind, text string) error {
	if text == "" || len(text) > 253 || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789.-") != "" || text != strings.Trim(text, ".-") {
		return fmt.Errorf("%q is not a %s's name: use lower-case letters, digits, dots and hyphens", text, kind)
	}
	return nil
}

// Step is one step of a task.
type Step struct {
	Name            string   `json:"name"`
	Image           string   `json:"image"`
	Command         []string `json:"command"`
	Args            []string `json:"args,omitempty"`
	Env             []Object `json:"env,omitempty"`
	VolumeMounts    []Object `json:"volumeMounts"`
	SecurityContext Object   `json:"securityContext,omitempty"`
}

func (s *Step) mount(volume, at string) *Step {
	s.VolumeMounts = append(s.VolumeMounts, Object{"name": volume, "mountPath": at})
	return s
}

func (s *Step) pass(args Arguments) *Step {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		for _, value := range args[name] {
			if value != "" {
				s.Args = append(s.Args, name+"="+escape(value))
			}
		}
	}
	return s
}

// Task is a Tekton task's spec.
type Task struct {
	Results []Object `json:"results"`
	Steps   []*Step  `json:"steps"`
	Volumes []Object `json:"volumes"`
}

// Task returns the job's steps.
func (j Job) Task() *Task {
	t := &Task{Results: []Object{{"name": resultName, "description": "The deployed function, as JSON."}}}
	shared, own := t.scratch("shared"), j.image("fnpipe")
	t.scratch("tmp")
	var logins Step
	if secret := cmp.Or(j.LoginsSecret, j.OptionalLogins); secret != "" {
		logins.mount(t.secret("logins", secret, j.LoginsSecret == ""), LoginsDir)
	}
	for i, secret := range j.PullSecrets {
		logins.mount(t.secret(fmt.Sprint("pull-", i), secret, true), fmt.Sprintf("%s/%02d", PullSecretsDir, i))
	}
	logIn := func(s *Step) { s.VolumeMounts = append(s.VolumeMounts, logins.VolumeMounts...) }
	step := func(name, image string) *Step {
		s := &Step{Name: name, Image: image, Command: []string{Program, "remote", "step", name}}
		s.VolumeMounts = []Object{{"name": "tmp", "mountPath": "/tmp", "subPath": name}}
		if image == own {
			s.Env = []Object{{"name": "HOME", "value": "/tmp"}}
			s.SecurityContext = Object{"allowPrivilegeEscalation": false, "capabilities": Object{"drop": []string{"ALL"}}}
		}
		t.Steps = append(t.Steps, s)
		return s.mount(shared, SharedDir)
	}

	start := step(StepStart, own).pass(j.Arguments)
	start.Command[0] = "/fnpipe"
	if j.SettingsSecret != "" {
		start.mount(t.secret("settings", j.SettingsSecret, false), strings.TrimSuffix(SettingsFile, "/"+SettingsKey))
	}
	switch source := (Arguments{ArgURL: {j.Git.URL}, ArgDir: {j.Git.ContextDir}}); {
	case j.Pushed:
		fetch := step(StepFetch, j.image("git")).pass(source).mount(t.secret("git", "{{ git_auth_secret }}", true), gitLoginDir)
		fetch.Args = append(fetch.Args, ArgRevision+"={{ revision }}")
	case j.Git.URL != "":
		source.Set(ArgRevision, j.Git.Revision)
		step(StepFetch, j.image("git")).pass(source)
	default:
		step(StepReceive, own)
	}
	switch j.Arguments.Get(ArgBuilder) {
	case builderimage.Pack:
		logIn(step(StepPrepare, own))
		build := step(StepBuild, j.Arguments.Get(ArgBuilderImage))
		for _, dir := range []string{cnb.AppDir, cnb.LayersDir, cnb.PlatformDir, cnb.Home} {
			build.mount(t.scratch(dir[1:]), dir) // which the builder's user can write to
		}
		logIn(step(StepPush, own))
	case builderimage.S2I:
		logIn(step(StepPrepare, j.image("s2i")))
		step(StepBuild, j.image("buildah")).SecurityContext = Object{"capabilities": Object{"add": []string{"SETFCAP"}}}
		logIn(step(StepPush, own))
	default:
		logIn(step(StepBuild, j.image("toolchain")))
	}
	step(StepDeploy, own)
	return t
}

func (t *Task) scratch(volume string) string {
	t.Volumes = append(t.Volumes, Object{"name": volume, "emptyDir": Object{}})
	return volume
}

func (t *Task) secret(volume, name string, optional bool) string {
	t.Volumes = append(t.Volumes, Object{"name": volume, "secret": Object{"secretName": name, "optional": optional}})
	return volume
}
