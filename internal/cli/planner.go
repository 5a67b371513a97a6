package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/format"
	"github.com/fnpipe/fnpipe/internal/xdg"
	"github.com/fnpipe/fnpipe/plan"
)

// plannerFlags are the flags of every command that makes a plan.
type plannerFlags struct {
	executorFlags
	imagePrefix string
	prefer      string
	only        []string
	offline     bool
	locked      bool
}

func (f *plannerFlags) register(cmd *cobra.Command) {
	f.executorFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.imagePrefix, "image-prefix", "", "`prefix` for image names without a \"/\" (default $KPT_IMAGE_PREFIX, or kpt's catalog)")
	flags.StringVar(&f.prefer, "prefer", "", "choose the `fastest|newest` way to run each step, whatever the step says ($FNPIPE_PREFER)")
	flags.StringSliceVar(&f.only, "executor", nil, "use only these `executors`")
	flags.BoolVar(&f.offline, "offline", false, "never use the network")
	flags.BoolVar(&f.locked, "locked", false, "fail if fnpipe.lock is missing or stale")
	completeFlag(cmd, "prefer", string(plan.Fastest), string(plan.Newest))
	completeFlag(cmd, "executor", executorNames...)
}

func (f *plannerFlags) prefix() string {
	return cmp.Or(f.imagePrefix, os.Getenv("KPT_IMAGE_PREFIX"), function.KRMCatalog)
}

// newPlanner returns a planner that honours a lock, which may be nil. The caller closes it.
func (a *app) newPlanner(f *plannerFlags, lock *plan.Lock) (*plan.Planner, error) {
	policy := plan.Policy{Executors: f.only, Offline: f.offline, Lock: lock, Locked: f.locked}
	for _, name := range f.only {
		if !slices.Contains(executorNames, name) {
			return nil, fmt.Errorf("--executor: there is no executor %q; there are %s", name, strings.Join(executorNames, ", "))
		}
	}
	if f.locked && lock == nil {
		return nil, fmt.Errorf("--locked: there is no %s; run \"fnpipe lock\"", v1alpha1.LockFileName)
	}
	if f.offline && (f.allowNetwork || f.container.network) {
		return nil, errors.New("--offline forbids the network, so a function cannot be allowed it")
	}
	var err error
	if policy.Prefer, err = plan.ParsePreference(cmp.Or(f.prefer, os.Getenv("FNPIPE_PREFER"))); err != nil {
		return nil, fmt.Errorf("--prefer or $FNPIPE_PREFER: %w", err)
	}
	if policy.DefaultPrefer, err = preferenceFromSettings(); err != nil {
		return nil, err
	}
	executors, err := a.executors(f)
	return &plan.Planner{Executors: executors, Policy: policy}, err
}

func preferenceFromSettings() (plan.Preference, error) {
	dir := xdg.ConfigDir()
	if dir == "" {
		return "", nil
	}
	var settings v1alpha1.Settings
	name := filepath.Join(dir, v1alpha1.SettingsFileName)
	if err := format.Read(name, v1alpha1.SettingsKind, &settings); err != nil && !isAbsent(err) {
		return "", err
	}
	prefer, err := plan.ParsePreference(settings.Prefer)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return prefer, nil
}

// isAbsent reports whether an optional file of the user's is not there to be read.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission)
}
