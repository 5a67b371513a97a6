//go:build linux

package contract

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/internal/run/fnserver"
)

var (
	images    = []place{sandbox, rootless, landlock, container}
	processes = append([]place{binary}, images...)
)

// agree runs a case in each place, and demands the same answer as in the first.
func agree(t *testing.T, places []place, answer func(u *user) string) {
	var first string
	each(t, places, func(u *user) {
		if got := answer(u); first == "" {
			first = got
		} else if diff := cmp.Diff(first, got); diff != "" {
			u.Errorf("the answer differs (-%s +%s):\n%s", places[0].name, u.name, diff)
		}
	})
}

var functionName = regexp.MustCompile(`(?m)^( *(- )?)(image|exec): .*$`)

func TestKRM(t *testing.T) {
	t.Parallel()
	const script = `{apiVersion: fn.kpt.dev/v1alpha1, kind: StarlarkRun, metadata: {name: script}, source: "print('painting')\nfor r in ctx.resource_list['items']:\n  if 'data' in r: r['data']['colour'] = 'blue'"}`
	for _, c := range []struct {
		name, config string
		code         int
		want         []string
	}{
		{"passes", "configMap: {try: pass}", 0, []string{"colour: blue # stays", "message: done", "probe: ünïcode"}},
		{"fails", "configMap: {try: fail}", 1, []string{"colour: red", "exitCode: 3", "severity: error", "probe: first line"}},
		{"prints nothing", "configMap: {try: exit}", 1, []string{"colour: red", "printed nothing", "probe: leaving"}},
		{"prints no list", "configMap: {try: babble}", 1, []string{"colour: red", "not a ResourceList"}},
		{"is a builtin", "configPath: script.yaml", 0, []string{"colour: blue # stays", "painting"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			places := processes
			if c.name == "is a builtin" {
				places = append([]place{builtin}, places...)
			}
			agree(t, places, func(u *user) string {
				u.write("pkg/script.yaml", script)
				function := map[place]string{builtin: "image: starlark:v0.5.5", binary: "exec: " + probe}[u.place]
				if function == "" {
					function = fmt.Sprintf("image: %q", probeImage)
				}
				o := u.run(u.renderArgs(function+", "+c.config, "--allow-exec")...)
				answer := u.read("pkg/paint.yaml") + functionName.ReplaceAllString(u.read("results/results.yaml"), "$1")
				o.stdout += answer
				u.expect(o, c.code, c.want...)
				return answer
			})
		})
	}
}

func TestComposition(t *testing.T) {
	t.Parallel()
	const patches = `input: {apiVersion: pt.fn.crossplane.io/v1beta1, kind: Resources, resources: [{name: map, base: {apiVersion: v1, kind: ConfigMap}, patches: [{type: FromCompositeFieldPath, fromFieldPath: spec.size, toFieldPath: data.size, transforms: [{type: convert, convert: {toType: string}}]}]}]}`
	for _, c := range []struct {
		name, step string
		places     []place
		code       int
		want       []string
	}{
		{"is a builtin", patches, []place{builtin, remote}, 0, []string{`size: "3"`}},
		{"fails", compositionStep("fail"), []place{remote}, 1, []string{"it failed"}},
		{"crashes", compositionStep("exit 12345"), nil, 1, []string{"exit code 5", "probe: leaving"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			agree(t, slices.Concat(c.places, processes), func(u *user) string {
				o := u.compose(1, c.step)
				u.expect(o, c.code, c.want...)
				return fmt.Sprintln(o.stdout, o.code)
			})
		})
	}
}

func TestOneProcessServesEveryComposite(t *testing.T) {
	t.Parallel()
	each(t, append([]place{remote}, processes...), func(u *user) {
		u.expect(u.compose(3, compositionStep("count")), 0, "call 1", "call 2", "call 3")
	})
}

func TestACrashFailsOnlyItsOwnComposite(t *testing.T) {
	t.Parallel()
	each(t, processes, func(u *user) {
		u.expect(u.compose(3, compositionStep("exit-for thing-1")), 1, "probe: leaving", "served thing-0", "served thing-2")
	})
}

func TestFunctionAnnotationSetsVariables(t *testing.T) {
	t.Parallel()
	const annotation = "--function-annotations=render.crossplane.io/runtime-docker-env="
	each(t, images, func(u *user) {
		u.expect(u.compose(1, compositionStep("env COLOUR"), annotation+"SIZE=1,COLOUR=teal"), 0, "teal")
		u.expect(u.compose(1, compositionStep("env SECRET"), annotation+"SECRET"), 1, "NAME=VALUE")
	})
}

// compose runs the probe, or the builtin that it can stand for, in the user's place.
func (u *user) compose(composites int, step string, flags ...string) outcome {
	image, annotations := probeImage, ""
	switch u.place {
	case builtin:
		image = "xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform"
	case binary:
		annotations, flags = "fnpipe.dev/exec: "+probe, append(flags, "--allow-exec")
	case remote:
		address, err := fnserver.FreeAddress(u.Context())
		u.check(err)
		server := exec.CommandContext(u.Context(), probe, "--insecure", "--address="+address.String())
		u.check(server.Start())
		u.Cleanup(func() { _ = server.Wait() })
		annotations = fmt.Sprintf("render.crossplane.io/runtime: Development, render.crossplane.io/runtime-development-target: %q", address)
	}
	return u.run(u.composeArgs(composites, image, annotations, step, flags...)...)
}

func TestPython(t *testing.T) {
	t.Parallel()
	image, err := python()
	lacks(t, err)
	step := fmt.Sprintf("image: %q", image)
	agree(t, []place{sandbox, rootless, container}, func(u *user) string {
		u.expect(u.run(u.renderArgs(step)...), 0, "from Python")
		if got, want := u.read("pkg/paint.yaml"), strings.Replace(resources, "red", "blue", 1); got != want {
			u.Errorf("got\n%s\nwant\n%s", got, want)
		}
		return u.read("results/results.yaml")
	})
	each(t, []place{landlock}, func(u *user) {
		u.expect(u.run(u.renderArgs(step)...), 1, "user namespaces are not available", "only static binaries", "/function.py")
	})
}

func TestPlanPicksContainerWhereTheSandboxCannotRun(t *testing.T) {
	t.Parallel()
	image, err := python()
	lacks(t, err)
	u := container.user(t)
	u.env = append(u.env, "HOME=", "XDG_CACHE_HOME=", "DOCKER_CONFIG="+u.dir+"/.docker")
	u.renderArgs(fmt.Sprintf("image: %q", image))
	u.expect(u.run("plan", "pkg", "--explain"), 0, "nowhere to keep images", "(in ")
	u.expect(u.run("plan", "pkg", "-o", "json"), 0, `"executor": "container"`)
	u.env = append(u.env, "KRM_FN_RUNTIME=nerdctl")
	u.expect(u.run("plan", "pkg"), 1, "nerdctl is not on PATH")
}
