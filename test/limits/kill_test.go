//go:build linux

package limits

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const fileCount = 400

func fileName(i int) string { return fmt.Sprintf("r%03d.yaml", i) }

// counting returns a package in which each render adds 1 to every file's count,
// and moves a resource to a new file. Each file has a size of its own for each count.
func counting(renders int) files {
	count := "data:\n  count: " + strings.Repeat("i", renders+1) + "\n"
	contents := files{
		fmt.Sprintf("moved/%d.yaml", renders): configMap("mover") + count,
		"Kptfile": kptfile(starlarkStep(`
for r in ctx.resource_list["items"]:
  if r["metadata"]["name"] == "mover":
    for key in ["config.kubernetes.io/path", "internal.config.kubernetes.io/path"]:
      r["metadata"]["annotations"][key] = "moved/%d.yaml" % len(r["data"]["count"])
  if "data" in r:
    r["data"]["count"] += "i"
`)),
	}
	for i := range fileCount {
		contents[fileName(i)] = configMap(fmt.Sprint("c", i)) + count
	}
	return contents
}

// killWhen starts a render, and kills it once a condition holds, unless it has ended by then.
func killWhen(t *testing.T, dir string, due func() bool) {
	t.Helper()
	cmd := shell(t, dir, "exec "+render)
	check(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && !due() {
	}
	_ = cmd.Process.Kill()
	<-ended
}

func TestKilledRenderIsUndone(t *testing.T) {
	const leastKills, leastAmongRenames, mostKills = 15, 3, 300
	before, after := counting(0), counting(1)
	random := rand.New(rand.NewPCG(1, 2))

	dir, start := folder(t, before), time.Now()
	if _, stderr, _ := run(t, dir, render); !maps.Equal(contentsOf(t, dir), after) {
		t.Fatalf("a whole render gives other files: %s", stderr)
	}
	whole := time.Since(start)

	amongRenames := 0
	for kill := 0; kill < leastKills || amongRenames < leastAmongRenames; kill++ {
		if kill == mostKills {
			t.Fatalf("only %d of %d kills fell among the renames", amongRenames, kill)
		}
		dir, i := folder(t, before), random.IntN(fileCount)
		deadline := time.Now().Add(whole * time.Duration(i) / fileCount)
		killWhen(t, dir, []func() bool{
			func() bool { return time.Now().After(deadline) },
			func() bool { // while it stages
				_, err := os.Stat(filepath.Join(dir, ".fnpipe-write", strconv.Itoa(i)))
				return err == nil
			},
			func() bool { // while it renames
				info, err := os.Stat(filepath.Join(dir, fileName(i/2)))
				return err != nil || info.Size() != int64(len(before[fileName(i/2)]))
			},
		}[kill%3])

		left, changed := contentsOf(t, dir), 0
		for name, text := range left {
			if isNew := text == after[name]; text != before[name] && !strings.HasPrefix(name, ".fnpipe-write/") {
				if changed++; !isNew {
					t.Fatalf("kill %d left %s with %q", kill, name, text)
				}
			}
		}
		for i := range fileCount {
			if left[fileName(i)] == "" {
				t.Fatalf("kill %d lost %s", kill, fileName(i))
			}
		}
		if changed > 0 && changed <= fileCount {
			amongRenames++
			if _, stderr, _ := run(t, dir, "fnpipe source"); !strings.Contains(stderr, "a write is under way or was killed") {
				t.Errorf("after kill %d, a run that only reads says %q", kill, stderr)
			}
		}

		// This run changes nothing itself.
		_, stderr, code := run(t, dir, "fnpipe eval --offline -f search-replace -- by-value=absent")
		if got := contentsOf(t, dir); code != 0 || !maps.Equal(got, before) && (changed <= fileCount || !maps.Equal(got, after)) {
			t.Fatalf("kill %d changed %d files, and the next run did not undo that: %s", kill, changed, stderr)
		}
	}
	t.Logf("%d kills fell among the renames", amongRenames)
}

func TestRendersOfOnePackageTakeTurns(t *testing.T) {
	const renders = 4
	dir := folder(t, counting(0))
	_, stderr, _ := run(t, dir, "{ "+strings.Repeat(render+" & ", renders)+"wait; }")
	if !maps.Equal(contentsOf(t, dir), counting(renders)) {
		t.Errorf("the package is not as %d renders in turn leave it:\n%s", renders, stderr)
	}
}

func TestRunsOnAPackageAndItsSubpackageTakeTurns(t *testing.T) {
	contents := files{}
	for i := range fileCount {
		contents["sub/"+fileName(i)] = configMap(fmt.Sprint("c", i))
	}
	dir := folder(t, contents)
	_, stderr, _ := run(t, dir, "{ fnpipe eval --offline -f set-labels -- outer=a & fnpipe eval sub --offline -f set-labels -- inner=a & wait; }")
	for name, text := range contentsOf(t, dir) {
		if !strings.Contains(text, "outer: a") || !strings.Contains(text, "inner: a") {
			t.Fatalf("%s has lost an edit:\n%s\n%s", name, text, stderr)
		}
	}
}
