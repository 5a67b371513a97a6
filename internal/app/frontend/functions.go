package frontend

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/app/install"
	"github.com/fnpipe/fnpipe/internal/run/library"
)

// ListedFunction is an entry in the output of "functions -o json".
type ListedFunction struct {
	Function string            `json:"function"`
	Releases []string          `json:"releases"`
	Tags     []string          `json:"tags,omitempty"`
	Protocol string            `json:"protocol"`
	Executor string            `json:"executor"`
	Origin   string            `json:"origin"`
	Verified string            `json:"verified"`
	Digests  map[string]string `json:"digests,omitempty"`
	// Outdated says that the folder which it was installed from has since changed.
	Outdated bool `json:"outdated,omitempty"`
	// Problem says why it cannot run.
	Problem string `json:"problem,omitempty"`
}

// BuiltIn is the origin of a builtin.
const BuiltIn = "built in"

// Functions returns the functions with these IDs, or all of them.
func (o *Options) Functions(out Console, ids []string) (listed []ListedFunction, err error) {
	configs, err := o.functionConfigs(out)
	if err != nil {
		return nil, err
	}
	unwanted := func(id string) bool { return len(ids) > 0 && !slices.Contains(ids, id) }
	for _, f := range builtin.Functions() {
		listed = append(listed, ListedFunction{Function: f.ID, Releases: f.Releases, Protocol: string(f.Protocol), Executor: "builtin", Origin: BuiltIn, Verified: "compiled in"})
	}
	for _, object := range configs.Objects() {
		listed = append(listed, configuredFunctions(object)...)
	}
	listed = slices.DeleteFunc(listed, func(f ListedFunction) bool { return unwanted(f.Function) })
	entries, err := Library().All()
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !unwanted(entry.ID) {
			listed = append(listed, installedFunction(entry))
		}
	}
	for _, id := range ids {
		if !slices.ContainsFunc(listed, func(f ListedFunction) bool { return f.Function == id }) {
			return nil, fmt.Errorf("%s is not built in, configured or installed", id)
		}
	}
	slices.SortStableFunc(listed, func(a, b ListedFunction) int { return cmp.Compare(a.Function, b.Function) })
	return listed, nil
}

func configuredFunctions(o functionconfig.Object) (listed []ListedFunction) {
	f := ListedFunction{Function: o.ID(), Protocol: string(o.Protocol())}
	if spec := o.Spec.GoExecutor; spec != nil {
		f.Releases, f.Executor, f.Origin, f.Verified = spec.Tags, "builtin", o.String(), "compiled in"
		if stand, err := builtin.For(o); err != nil {
			f.Problem = err.Error()
		} else {
			f.Protocol = string(stand.Protocol)
		}
		listed = append(listed, f)
	}
	if spec := o.Spec.BinaryExecutor; spec != nil {
		f.Releases, f.Executor, f.Origin, f.Verified = spec.Tags, "binary", spec.Path+", by "+o.String(), "user's own"
		f.Protocol, f.Problem = string(o.Protocol()), ""
		if _, err := exec.LookPath(spec.Path); err != nil {
			f.Problem = fmt.Sprintf("%s: %v", o, err)
		}
		listed = append(listed, f)
	}
	return listed
}

func installedFunction(entry library.Entry) ListedFunction {
	f := ListedFunction{
		Function: entry.ID, Releases: []string{entry.Version}, Tags: entry.Tags, Protocol: entry.Protocol,
		Executor: "binary", Origin: entry.Source, Verified: verificationOf(entry), Digests: entry.Digests,
	}
	f.Outdated = install.Outdated(entry.InstalledFunction) != ""
	if err := entry.Check(); err != nil {
		f.Problem = err.Error()
	}
	return f
}

func verificationOf(entry library.Entry) string {
	switch entry.Verification {
	case v1alpha1.NotVerified:
		return "NOT VERIFIED"
	case v1alpha1.VerifiedBySignature:
		return "signed by " + entry.Signer
	default:
		return string(entry.Verification)
	}
}
