package mcp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/app/xrtree"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/lifecycle"
)

const defaultMembers = 100

// patiently bounds the wait for a cluster that does not answer.
func patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, time.Minute, errors.New("the cluster gave no answer within a minute"))
}

func (c *call) place(namespace string) lifecycle.Place {
	place := c.Place
	place.Namespace = cmp.Or(namespace, place.Namespace)
	return place
}

type traceInput struct {
	Kind       string `json:"kind" jsonschema:"a kind, a plural or a short name, with .GROUP if need be"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty" jsonschema:"the default is the kubeconfig's"`
	MaxMembers uint16 `json:"maxMembers,omitempty" jsonschema:"show this many members of each collection; the default is 100"`
}

func traceResource(ctx context.Context, c *call, in traceInput) (*xrtree.Node, error) {
	if in.Kind == "" || in.Name == "" {
		return nil, errors.New("neither kind nor name can be empty")
	}
	client, err := kube.New(kube.Options(c.Place.Cluster))
	if err != nil {
		return nil, err
	}
	ctx, cancel := patiently(ctx)
	defer cancel()
	return xrtree.Read(ctx, client, xrtree.Request{Kind: in.Kind, Name: in.Name, Namespace: in.Namespace, MaxMembers: int(cmp.Or(in.MaxMembers, defaultMembers))})
}

type deployInput struct {
	imageInput
	Namespace string `json:"namespace,omitempty" jsonschema:"the default is func.yaml's, then the kubeconfig's"`
	Deployer  string `json:"deployer,omitempty" jsonschema:"knative or raw; the default follows the cluster"`
	NoBuild   bool   `json:"noBuild,omitempty" jsonschema:"deploy an image that is already in its registry"`
}

func deployFunction(ctx context.Context, c *call, in deployInput) (*deploy.Result, error) {
	p, err := c.openSource(in.Path)
	if err != nil {
		return nil, err
	}
	options := lifecycle.DeployOptions{Place: c.place(in.Namespace), NoBuild: in.NoBuild, Progress: c.log}
	if options.Deployer, err = frontend.Deployer(in.Deployer, p); err != nil {
		return nil, err
	}
	if options.Build, err = c.buildOptions(p, in.imageInput); err != nil {
		return nil, err
	}
	c.log.Busy("deploying " + p.Name)
	result, err := lifecycle.Deploy(ctx, p, options)
	if result.Name == "" {
		return nil, err
	}
	c.learnUnready(ctx, result.Status)
	return &result, err
}

// learnUnready is for a status whose reason may quote the function's last lines.
func (c *call) learnUnready(ctx context.Context, status deploy.Status) {
	if !status.Ready {
		c.learnDeployed(ctx, c.place(status.Namespace), status.Name)
	}
}

type listInput struct {
	Namespace     string `json:"namespace,omitempty" jsonschema:"the default is the kubeconfig's, and that of the runner's functions"`
	AllNamespaces bool   `json:"allNamespaces,omitempty"`
}

type listOutput struct {
	Functions []deploy.Status `json:"functions"`
}

func listDeployed(ctx context.Context, c *call, in listInput) (*listOutput, error) {
	ctx, cancel := patiently(ctx)
	defer cancel()
	listed, err := lifecycle.List(ctx, lifecycle.ListOptions{Place: c.place(in.Namespace), AllNamespaces: in.AllNamespaces, Progress: c.log})
	if err != nil {
		return nil, err
	}
	for _, status := range listed {
		c.learnUnready(ctx, status)
	}
	return &listOutput{listed}, nil
}

// deployedInput chooses a deployed function: the one that is named, or else a project's.
type deployedInput struct {
	Name string `json:"name,omitempty" jsonschema:"the deployed function's name, in place of a path"`
	projectInput
	Namespace string `json:"namespace,omitempty" jsonschema:"the default is func.yaml's, then the kubeconfig's"`
}

func (c *call) deployed(in deployedInput) (place lifecycle.Place, name string, err error) {
	place = c.place(in.Namespace)
	if in.Name != "" {
		if in.Path != "" {
			err = errors.New("give a function's name or its path, not both")
		}
		return place, in.Name, err
	}
	p, err := c.openProject(in.Path)
	if err != nil {
		return place, "", err
	}
	return place.Of(p), p.Name, nil
}

func describeDeployed(ctx context.Context, c *call, in deployedInput) (*deploy.Status, error) {
	place, name, err := c.deployed(in)
	if err != nil {
		return nil, err
	}
	ctx, cancel := patiently(ctx)
	defer cancel()
	status, err := lifecycle.Describe(ctx, place, name)
	if err != nil {
		return nil, err
	}
	c.learnUnready(ctx, status)
	return &status, nil
}

type deleteOutput struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Image     string `json:"image"`
}

func deleteDeployed(ctx context.Context, c *call, in deployedInput) (*deleteOutput, error) {
	place, name, err := c.deployed(in)
	if err != nil {
		return nil, err
	}
	ctx, cancel := patiently(ctx)
	defer cancel()
	status, err := lifecycle.Delete(ctx, place, name)
	if err != nil {
		return nil, err
	}
	return &deleteOutput{Name: status.Name, Namespace: status.Namespace, Image: status.Image}, nil
}
