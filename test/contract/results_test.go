//go:build linux

package contract

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyADeterministicStepIsCached(t *testing.T) {
	t.Parallel()
	each(t, []place{sandbox, container}, func(u *user) {
		r := u.ownRegistry(false)
		r.Push(release("old"), "fn:v1.0.0") // podman would take another test's image of that digest for pulled
		// The two packages share the image, and differ in what they say of it.
		for dir, annotations := range map[string]string{"said": "fnpipe.dev/deterministic: 'other, fn'", "unsaid": ""} {
			u.write("apps/"+dir+"/paint.yaml", resources)
			u.write("apps/"+dir+"/Kptfile", fmt.Sprintf("apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: pkg, annotations: {%s}}\n"+
				"pipeline: {mutators: [{image: %q, configMap: {try: read release}}]}\n", annotations, r.Host+"/fn:v1.0.0"))
		}
		render := func(cached int, release string, flags ...string) string {
			u.Helper()
			o := u.run(append([]string{"render", "apps/...", "--diff", "--truncate-output=false", "--executor=" + u.executor}, flags...)...)
			u.expect(o, 0, "colour: blue # stays")
			if strings.Count(o.stderr, "  cached") != cached || strings.Count(o.stderr, "this is "+release) != 2 || strings.Count(o.stderr, "probe: first line") != 2 {
				u.Errorf("with %q, want %d cached steps of release %s:\n%s", flags, cached, release, o.stderr)
			}
			return o.stdout
		}
		if run, cached := render(0, "old"), render(1, "old"); run != cached {
			u.Errorf("the cached diff is\n%s\nand not\n%s", cached, run)
		}
		r.Push(release("new"), "fn:v1.0.0")
		render(0, "new", "--image-pull-policy=Always")
		if u.place == sandbox {
			render(0, "new", "--no-cache")
			render(0, "new", "--allow-network")
		}
		u.expect(u.run("cache"), 0, "2 results")
		u.expect(u.run("cache", "prune", "--results"), 0, "removed 2 results")
	})
}
