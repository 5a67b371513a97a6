// Package frontend is what the command line and the MCP server share, so that both give the
// same results: it turns the user's options, variables and files into planners and installers.
package frontend

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/progress"
)

// Options are the user's choices for a plan. What they leave open comes from the
// environment and the user's config folder. Errors name the flag that sets each.
type Options struct {
	AllowExec, AllowNetwork bool
	ImagePrefix, Prefer     string
	// Executors, unless it is empty, names the only ones to use.
	Executors       []string
	Offline, Locked bool
	// StandIn lets the nearest builtin serve an image that it is not known to match.
	StandIn bool
	// Configs are files and folders of FunctionConfigs, which come before the user's own.
	Configs                  []string
	TrustPolicy              string
	PullPolicy, MaxImageSize string
	Registry                 Registry
	Container                Container
	Runner                   Runner
	// NoModules, if it is set, says why no KCL source may be fetched.
	NoModules error
	// AdmitFolder, unless it is nil, may refuse a function's folder that a step names, before it is read.
	AdmitFolder func(dir string) error
}

// Console takes messages and progress, as a [console.Console] does.
type Console interface {
	io.Writer
	progress.Reporter
	Paint(colour console.Colour, text string) string
}

// Prefix returns the prefix for image names without a "/".
func (o *Options) Prefix() string {
	return cmp.Or(o.ImagePrefix, os.Getenv("KPT_IMAGE_PREFIX"), function.KRMCatalog)
}

// Planner returns a planner that honours the subject's lock. The caller closes it.
func (o *Options) Planner(out Console, s Subject) (*plan.Planner, error) {
	if err := o.checkLocked(s); err != nil {
		return nil, err
	}
	planner, err := o.newPlanner(out)
	if err == nil {
		planner.Policy.Lock = s.Lock
	}
	return planner, err
}

// Planners is [Options.Planner] for a subject that is not known yet.
func (o *Options) Planners(out Console) NewPlanner {
	return func(s Subject) (*plan.Planner, error) { return o.Planner(out, s) }
}

func (o *Options) checkLocked(s Subject) error {
	for _, file := range s.LockFiles {
		if !o.Locked || !s.OwnsLock || file.Stored == nil {
			continue
		}
		if unused := file.Stored.Unused(file.Below); len(unused) > 0 {
			return fmt.Errorf("--locked: %s is stale: no step names %s with the tag %q; run \"fnpipe lock\"",
				file.Name, unused[0].Function, unused[0].Tag)
		}
	}
	if o.Locked && s.Lock == nil && len(s.LockFiles) < 2 {
		return fmt.Errorf("--locked: there is no %s; run \"fnpipe lock\"", v1alpha1.LockFileName)
	}
	return nil
}

func (o *Options) newPlanner(out Console) (*plan.Planner, error) {
	policy := plan.Policy{Executors: o.Executors, Offline: o.Offline, StandIn: o.StandIn, Locked: o.Locked}
	for _, name := range o.Executors {
		if !slices.Contains(ExecutorNames, name) {
			return nil, fmt.Errorf("--executor: there is no executor %q; there are %s", name, strings.Join(ExecutorNames, ", "))
		}
	}
	if o.Offline && (o.AllowNetwork || o.Container.Network) {
		return nil, errors.New("--offline forbids the network, so a function cannot be allowed it")
	}
	var err error
	if policy.Prefer, err = plan.ParsePreference(cmp.Or(o.Prefer, os.Getenv("FNPIPE_PREFER"))); err != nil {
		return nil, fmt.Errorf("--prefer or $FNPIPE_PREFER: %w", err)
	}
	if policy.DefaultPrefer, err = preferenceFromSettings(); err != nil {
		return nil, err
	}
	executors, modules, err := o.executors(out)
	return &plan.Planner{Executors: executors, Packages: modules, Policy: policy, Progress: out}, err
}
