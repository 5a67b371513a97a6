package frontend

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/base/xdg"
	"github.com/fnpipe/fnpipe/internal/image/trust"
	"github.com/fnpipe/fnpipe/internal/object/format"
	"github.com/fnpipe/fnpipe/internal/run/library"
	"github.com/fnpipe/fnpipe/plan"
)

// Library says where the library is, and reads nothing.
func Library() library.Library {
	if dir := xdg.DataDir(); dir != "" {
		return library.Library(filepath.Join(dir, "library"))
	}
	return ""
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

// functionConfigs loads the given FunctionConfigs and then the user's, and warns of conflicts.
func (o *Options) functionConfigs(out Console) (*functionconfig.Snapshot, error) {
	snapshot, warnings, err := o.loadConfigs()
	for _, warning := range warnings {
		out.Warnf("%s", warning)
	}
	return snapshot, err
}

func (o *Options) loadConfigs() (snapshot *functionconfig.Snapshot, warnings []string, err error) {
	var objects []functionconfig.Object
	for _, name := range o.Configs {
		loaded, err := functionconfig.Load(name)
		if err != nil {
			return nil, nil, fmt.Errorf("--function-config: %w", err)
		}
		if len(loaded) == 0 {
			return nil, nil, fmt.Errorf("--function-config: %s has no FunctionConfig", name)
		}
		objects = append(objects, loaded...)
	}
	dir := filepath.Join(xdg.ConfigDir(), v1alpha1.FunctionConfigDirName)
	if _, err := os.Stat(dir); xdg.ConfigDir() != "" && !isAbsent(err) {
		loaded, err := functionconfig.Load(dir)
		if err != nil {
			return nil, nil, err
		}
		objects = append(objects, loaded...)
	}
	snapshot, rejected := functionconfig.New(o.Prefix(), objects...)
	for _, r := range rejected {
		warnings = append(warnings, fmt.Sprintf("%s is ignored: %v", objects[r.Index], r.Err))
	}
	return snapshot, warnings, nil
}

// trustPolicy returns the trust policy, or nil if the user has none. One that is there but cannot be read is an error.
func (o *Options) trustPolicy() (*trust.Policy, error) {
	file := o.TrustPolicy
	if file == "" {
		dir := xdg.ConfigDir()
		file = filepath.Join(dir, v1alpha1.TrustPolicyFileName)
		if _, err := os.Lstat(file); dir == "" || isAbsent(err) {
			return nil, nil
		}
	}
	policy, err := trust.Load(file)
	if err == nil {
		policy.Offline = o.Offline
	}
	return policy, err
}
