package lifecycle

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/delivery/pac"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/project"
)

// GitOptions say how pushes to func.yaml's build.git are to deploy a function.
type GitOptions struct {
	// RemoteOptions are those of the pipeline. Build's Log is told what was done.
	RemoteOptions
	// Parts are those to set up or remove. None stands for all.
	Parts GitParts
	// Provider is github or gitlab. It may be empty where the host's name tells it.
	Provider string
	// Token is for the provider's API. The default is the one that the cluster was given before.
	Token string
	// WebhookURL is the Pipelines-as-Code controller's. The default is the one that its installation gives.
	WebhookURL string
	// WebhookSecret signs the provider's events. The default is the one before, or else a random one.
	WebhookSecret string
}

// GitParts are the three places that a pipeline is set up in.
type GitParts struct {
	// Local is the file in .tekton, Cluster the Repository and its Secrets, and Webhook the provider's.
	Local, Cluster, Webhook bool
}

func (o GitOptions) parts() GitParts { return cmp.Or(o.Parts, GitParts{true, true, true}) }

func (o GitOptions) logf(format string, args ...any) {
	fmt.Fprintf(cmp.Or(o.Build.Log, io.Discard), format+"\n", args...)
}

// SetGit sets up Pipelines-as-Code, so that each push to a branch builds and deploys a function.
// The default branch is main. It can be repeated, also after a failure.
func SetGit(ctx context.Context, p *project.Project, options GitOptions) error {
	repository, root, err := options.repositoryOf(p)
	if err != nil {
		return err
	}
	if _, err := eachValue(p.File, func(_ *string, variable string) error {
		return fmt.Errorf("func.yaml takes the local variable %s, which a push would not have: write its value, or use a Secret", variable)
	}); err != nil {
		return err
	}
	j, err := newRemoteJob(p, options.RemoteOptions)
	if err != nil {
		return err
	}
	git := &j.chosen.Build.Git
	if within, _ := filepath.Rel(root, p.Dir); git.ContextDir == "" && within != "." {
		git.ContextDir = filepath.ToSlash(within)
	}
	git.Revision = cmp.Or(git.Revision, "main")
	j.Git, j.Git.URL = *git, repository.URL() // which is what Pipelines-as-Code has credentials for
	file, parts := pac.FileOf(root, p.Name), options.parts()
	if err := file.Check(); err != nil && parts.Local {
		return err
	}
	var registration *pac.Registration
	if parts.Cluster || parts.Webhook {
		if registration, err = options.register(ctx, j, repository); err != nil {
			return err
		}
	}
	if options.RegistrySecret == "" {
		j.OptionalLogins = pac.LoginsSecret(p.Name)
	}
	text, err := pac.PipelineRun(p.Name, j.account, j.Job)
	if err != nil {
		return err
	}
	if registration != nil {
		if err := options.apply(ctx, j, registration); err != nil {
			return err
		}
	}
	if parts.Local {
		if err := file.Write(text); err != nil {
			return err
		}
		options.logf("wrote %s; commit it with func.yaml, and push to %s", file, git.Revision)
	}
	// RemoveGit needs the namespace, whatever the kubeconfig's is by then.
	p.File = j.chosen.File
	if parts.Cluster {
		p.Namespace = j.namespace
	}
	return p.Save()
}

// register checks the cluster, and returns its registration as it is. It changes nothing.
func (o GitOptions) register(ctx context.Context, j *remoteJob, repository pac.Repository) (*pac.Registration, error) {
	client, err := j.connect(ctx)
	if err == nil {
		err = pac.CheckInstalled(ctx, client)
	}
	if err != nil {
		return nil, err
	}
	return o.load(ctx, client, j.namespace, repository)
}

func (o GitOptions) load(ctx context.Context, client *kube.Client, namespace string, repository pac.Repository) (*pac.Registration, error) {
	r, err := pac.Load(ctx, client, namespace, repository)
	if err != nil {
		return nil, err
	}
	r.Token, r.Secret, r.FormerTarget = cmp.Or(o.Token, r.Token), cmp.Or(o.WebhookSecret, r.Secret), r.Target
	if r.Target = cmp.Or(o.WebhookURL, r.Target); r.Target == "" {
		r.Target = pac.ControllerURL(ctx, client)
	}
	return r, nil
}

func checkWebhook(r *pac.Registration, needsTarget bool) error {
	target, err := url.Parse(r.Target)
	switch {
	case r.Provider == "":
		return fmt.Errorf("say what %s is with --git-provider github or gitlab", r.Site)
	case r.Token == "":
		return fmt.Errorf("this needs a token for %s: set $FNPIPE_GIT_TOKEN, or use --token-stdin", r.Site)
	case needsTarget && (err != nil || !slices.Contains([]string{"http", "https"}, target.Scheme) || target.Host == ""):
		return errors.New("give the public URL of the Pipelines-as-Code controller with --webhook-url")
	}
	return nil
}

// apply sets the webhook first, which is where a bad token shows, so that it replaces no good one.
func (o GitOptions) apply(ctx context.Context, j *remoteJob, r *pac.Registration) error {
	parts := o.parts()
	if err := checkWebhook(r, parts.Webhook); err != nil {
		return err
	}
	if r.Secret == "" && !parts.Cluster {
		return errors.New("the cluster has no secret for the webhook yet: add --config-cluster")
	}
	if err := r.Admitted(ctx); err != nil {
		return err
	}
	r.Secret = cmp.Or(r.Secret, rand.Text())
	if parts.Webhook {
		if err := r.Set(ctx); err != nil {
			return err
		}
		o.logf("%s sends its events to %s", r.URL(), r.Target)
	} else {
		r.Target = r.FormerTarget
	}
	if !parts.Cluster {
		return nil
	}
	if err := r.Add(ctx, j.chosen.Name); err != nil {
		return err
	}
	o.logf("applied the Repository %s and its Secret in the namespace %s", r.Name(), j.namespace)
	logins := j.localLogins(ctx)
	if logins != nil {
		o.logf("copying the credentials for %s to the Secret %s", j.build.name.Context().RegistryStr(), pac.LoginsSecret(j.chosen.Name))
	} else if o.RegistrySecret == "" {
		return nil // those that someone else has copied stay
	}
	return r.SetLogins(ctx, j.chosen.Name, logins)
}

// RemoveGit undoes [SetGit], and leaves the function as it is. The Repository and the
// webhook stay while another function of the same repository needs them.
func RemoveGit(ctx context.Context, p *project.Project, options GitOptions) error {
	repository, root, err := options.repositoryOf(p)
	if err != nil {
		return err
	}
	file, parts := pac.FileOf(root, p.Name), options.parts()
	if err := file.Check(); err != nil && parts.Local {
		return err
	}
	if parts.Cluster || parts.Webhook {
		if err := options.unregister(ctx, p, repository); err != nil {
			return err
		}
	}
	if !parts.Local {
		return nil
	}
	removed, err := file.Remove()
	if removed {
		options.logf("removed %s", file)
	}
	return err
}

// RemovePipelines is [RemoveGit] for the cluster and the webhook, by a function's name. The place needs a namespace.
func RemovePipelines(ctx context.Context, name string, options GitOptions) error {
	client, err := kube.New(kube.Options(options.Cluster))
	if err != nil {
		return err
	}
	repositories, err := pac.RepositoriesOf(ctx, client, options.Namespace, name)
	for _, repository := range repositories {
		err = errors.Join(err, options.unregister(ctx, &project.Project{File: funcyaml.File{Name: name}}, repository))
	}
	return err
}

// unregister removes the webhook first, while the cluster still has the token for that.
func (o GitOptions) unregister(ctx context.Context, p *project.Project, repository pac.Repository) error {
	client, err := kube.New(kube.Options(o.Cluster))
	if err != nil {
		return err
	}
	namespace, parts := cmp.Or(o.Namespace, p.Namespace, p.Deploy.Namespace, client.Namespace), o.parts()
	r, err := o.load(ctx, client, namespace, repository)
	if err != nil {
		return err
	}
	others, registered := r.Others(p.Name), slices.Contains(r.Functions, p.Name)
	if len(others) > 0 {
		o.logf("the Repository and the webhook stay, for %s", strings.Join(others, ", "))
	} else if parts.Webhook && (registered && r.FormerTarget != "" || o.Parts.Webhook) {
		if err := checkWebhook(r, true); err != nil {
			return err
		}
		if removed, err := r.Webhook.Remove(ctx); err != nil {
			return err
		} else if removed {
			o.logf("removed the webhook of %s", r.URL())
		}
	}
	if !parts.Cluster {
		return nil
	} else if !registered {
		o.logf("the namespace %s has no pipeline for %s", namespace, p.Name)
		return nil
	}
	if err := cmp.Or(r.SetLogins(ctx, p.Name, nil), r.Remove(ctx, p.Name)); err != nil {
		return err
	}
	o.logf("removed the pipeline of %s from the namespace %s", p.Name, namespace)
	return nil
}

// repositoryOf returns a project's repository, and the root of its copy here.
func (o GitOptions) repositoryOf(p *project.Project) (repository pac.Repository, root string, err error) {
	if p.Build.Git.URL == "" {
		return repository, "", errors.New("func.yaml names no git repository: give its URL with --git-url")
	}
	if repository, err = pac.ParseRepository(p.Build.Git.URL, o.Provider); err != nil {
		return repository, "", err
	}
	if top := paths.Nearest(p.Dir, ".git"); top != "" {
		return repository, top, nil
	}
	return repository, strings.TrimSuffix(p.Dir, filepath.FromSlash("/"+path.Clean(p.Build.Git.ContextDir))), nil
}
