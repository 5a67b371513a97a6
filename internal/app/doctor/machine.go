package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/executor/sandbox"
	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/builtin/kclprogram"
	"github.com/fnpipe/fnpipe/internal/run/confine"
	"github.com/fnpipe/fnpipe/internal/run/engine"
	"github.com/fnpipe/fnpipe/internal/run/relay"
)

const getEngine = "install podman (https://podman.io/docs/installation), or install and start docker"

// Machine examines the local executors and the builders. wantedEngine may be empty.
func Machine(ctx context.Context, wantedEngine string) []Finding {
	f := findings{group: "executor"}
	f.add("builtin", OK, fmt.Sprintf(`%d functions, which "fnpipe functions" lists`, len(builtin.Functions())), "")
	if err := kclprogram.Missing(); err != nil {
		cause, remedy, _ := strings.Cut(err.Error(), "; ")
		f.add("builtin: KCL", Missing, cause, cmp.Or(remedy, "KCL steps run from their images instead"))
	} else {
		f.add("builtin: KCL", OK, "fnpipe-kcl is there", "")
	}
	if support := confine.Available(); support.Landlock && support.Seccomp {
		f.add("binary", OK, "confined by Landlock and seccomp", "")
	} else {
		f.add("binary", Limited, "installed programs are not fully confined", "use Linux 5.13 or later, with Landlock")
	}
	found, noEngine := engine.Find(ctx, wantedEngine)
	engineName := ""
	if noEngine == nil {
		engineName = found.Name
		_, noEngine = found.Info(ctx)
	}
	f.sandbox(noEngine == nil)
	if noEngine == nil && !relay.Supports(runtime.GOARCH) {
		f.add("container", Limited, engineName+"; on "+runtime.GOARCH+", composition functions need --allow-network", "")
	} else {
		f.check("container", noEngine, engineName, getEngine)
	}

	f.group = "builder"
	for _, need := range toolchain.Needs() {
		if need.Program != "" {
			f.add("host: "+need.Runtime, Missing, need.Program+" is not on the PATH", "install "+need.Install)
		} else {
			f.add("host: "+need.Runtime, OK, "", "")
		}
	}
	if noEngine != nil {
		noEngine = errors.New("no container engine works")
	}
	f.check("pack", noEngine, engineName, getEngine)
	if _, err := exec.LookPath("s2i"); err != nil {
		f.add("s2i", Missing, "s2i is not on the PATH", "install it from https://github.com/openshift/source-to-image/releases")
	} else {
		f.check("s2i", noEngine, engineName, getEngine)
	}
	return f.all
}

// sandbox says also what becomes of the images that it cannot run.
func (f *findings) sandbox(hasEngine bool) {
	switch caveat, err := sandbox.Available(); {
	case caveat != "" && hasEngine:
		f.add("sandbox", Limited, caveat, "images run in the container engine instead, which is slower")
	case caveat != "":
		f.add("sandbox", Limited, "only static programs run, without their image's files, since "+caveat, "allow user namespaces, or "+getEngine)
	case hasEngine:
		f.check("sandbox", err, "namespaces and seccomp", "images run in the container engine instead")
	default:
		f.check("sandbox", err, "namespaces and seccomp", "no image can run until you "+getEngine)
	}
}
