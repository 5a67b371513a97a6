// Package remotestep does the work of the steps that package tekton describes. Steps run
// as different users, so each unpacks what it needs, and leaves files that all can read.
package remotestep

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/image/tartree"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/lifecycle"
	"github.com/fnpipe/fnpipe/progress"
	"github.com/fnpipe/fnpipe/project"
)

// What one step leaves for the next.
const (
	jobFile    = tekton.SharedDir + "/job.json"
	sourceFile = tekton.SharedDir + "/source.tar.gz"
	pushedFile = tekton.SharedDir + "/pushed"
)

// job is what the first step was told.
type job struct {
	Args tekton.Arguments
	// Settings replaces the source's func.yaml, unless it is nil.
	Settings *funcyaml.File

	log io.Writer
}

// Run does one step.
func Run(ctx context.Context, step string, args []string, log io.Writer) error {
	given, err := tekton.ParseArguments(args)
	if err != nil {
		return err
	}
	if _, err := os.Stat(tekton.SharedDir); err != nil {
		return errors.New(`a step runs only in the pod of "fnpipe deploy --remote"`)
	}
	j := &job{Args: given, log: log}
	switch step {
	case tekton.StepStart:
		return j.start(ctx)
	case tekton.StepFetch:
		return j.fetch(ctx)
	case tekton.StepReceive:
		return j.receive(ctx)
	}
	do, known := map[string]func(context.Context) error{
		tekton.StepPrepare: j.prepare, tekton.StepBuild: j.build, tekton.StepPush: j.push, tekton.StepDeploy: j.deploy,
	}[step]
	if !known {
		return fmt.Errorf("this release of fnpipe has no step %q", step)
	}
	if err := readJSON(jobFile, j); err != nil {
		return err
	}
	return do(ctx)
}

// start finds a lack of rights before the build rather than after it.
func (j *job) start(ctx context.Context) error {
	client, err := kube.New(kube.Options{})
	if err != nil {
		return err
	}
	if err := tekton.CheckAccess(ctx, client, j.Args.Get(tekton.ArgAccount)); err != nil {
		return err
	}
	if err := readJSON(tekton.SettingsFile, &j.Settings); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	path, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(path)
	return errors.Join(err, os.WriteFile(tekton.Program, program, 0o755), writeJSON(jobFile, j))
}

// open unpacks the source in a folder of this step's own.
func (j *job) open() (*project.Project, error) {
	archive, err := os.Open(sourceFile)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(os.TempDir(), "function")
	if err := tartree.Extract(plain, dir); err != nil {
		return nil, err
	}
	p, err := project.Open(dir)
	if err != nil {
		return nil, err
	}
	p.Uploaded = true
	if j.Settings != nil {
		p.File = *j.Settings
	}
	return p, nil
}

func (j *job) deploy(ctx context.Context) error {
	p, err := j.open()
	if err != nil {
		return err
	}
	client, err := kube.New(kube.Options{})
	if err != nil {
		return err
	}
	options := lifecycle.DeployOptions{NoBuild: true, Deployer: j.Args.Get(tekton.ArgDeployer), Build: lifecycle.BuildOptions{Log: j.log}}
	options.Namespace, p.Deploy.Namespace = client.Namespace, "" // the account has no rights elsewhere
	options.Timeout, _ = time.ParseDuration(j.Args.Get(tekton.ArgTimeout))
	options.Progress = progress.Lines{Writer: j.log}
	if err := readJSON(pushedFile, &options.Build.Image); err != nil {
		return err
	}
	result, err := lifecycle.Deploy(ctx, p, options)
	if result.Name == "" {
		return err
	}
	if err == nil {
		fmt.Fprintf(j.log, "deployed %s\n", options.Build.Image)
	}
	// Tekton keeps only about a kilobyte of a result.
	brief := deploy.Result{Changed: result.Changed, Status: deploy.Status{
		Name: result.Name, Namespace: result.Namespace, Runtime: result.Runtime, Kind: result.Kind,
		Deployer: p.Deploy.Deployer, Image: options.Build.Image, URL: result.URL, Ready: result.Ready,
	}}
	return errors.Join(err, writeJSON(tekton.ResultFile, brief))
}

func readJSON(name string, into any) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func writeJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o644)
}

// create has write fill a new file.
func create(name string, write func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
