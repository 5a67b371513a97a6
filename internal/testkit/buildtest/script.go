package buildtest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// ScriptSetup gives each script this machine's Go caches, and a registry at $REGISTRY.
// A script logs in by setting DOCKER_CONFIG to $LOGIN.
func ScriptSetup(t *testing.T) func(*testscript.Env) error {
	shared := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GOTOOLCHAIN"}
	values, err := exec.Command("go", append([]string{"env"}, shared...)...).Output()
	must(t, err)
	return func(env *testscript.Env) error {
		for i, value := range strings.Split(string(values), "\n")[:len(shared)] {
			env.Setenv(shared[i], value)
		}
		registry := imagetest.NewRegistry(false)
		env.Defer(registry.Close)
		env.Setenv("REGISTRY", registry.Host)
		env.Setenv("REGISTRY_PORT", registry.Host[strings.LastIndex(registry.Host, ":")+1:])
		env.Setenv("LOGIN", env.WorkDir+"/.login/.docker")
		return registry.LogIn(env.WorkDir + "/.login")
	}
}
