//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// echoSource is a function that does nothing, so that all its time is its executor's.
const echoSource = `package main

import (
	"io"
	"os"
)

func main() { io.Copy(os.Stdout, os.Stdin) }
`

// moreSteps is how many steps the long pipeline has beyond the short one's. The
// difference of their times is that of the steps alone.
const moreSteps = 10

func benchSandbox(b *bench) error {
	if runtime.GOOS != "linux" {
		fmt.Println("  skipped: the sandbox needs Linux")
		return nil
	}
	registry := imagetest.NewRegistry(false)
	defer registry.Close()
	home, program, err := b.publishEcho(registry)
	if err != nil {
		return err
	}
	env := homeAt(home)
	image := fmt.Sprintf("image: %q", registry.Host+"/echo:v1.0.0")
	direct, err := b.pipelines("binary", fmt.Sprintf("exec: %q", program), env)
	if err != nil {
		return err
	}
	sandboxed, err := b.pipelines("sandbox", image, env)
	if err != nil {
		return err
	}
	m, err := measure(51, direct[0], direct[1], sandboxed[0], sandboxed[1])
	if err != nil {
		return err
	}
	bare, ours := furtherStep(m[0], m[1]), furtherStep(m[2], m[3])
	b.show("fnpipe render, one exec step", m[0], "")
	b.show("the same binary in the sandbox", m[2], "")
	b.show("each further exec step", bare, fmt.Sprintf("%.1f ms of CPU", bare.cpu.Seconds()*1000))
	b.show("each further step in the sandbox", ours, fmt.Sprintf("%.1f ms of CPU", ours.cpu.Seconds()*1000))
	b.hold("ms added to a further step", (ours.wall-bare.wall).Seconds()*1000, 6)

	podman, err := imagetest.Podman(filepath.Join(b.scratch, "podman"))
	if err != nil {
		fmt.Println("  podman is skipped:", err)
		return nil
	}
	contained, err := b.pipelines("container", image, append(env, "KRM_FN_RUNTIME=podman", "PATH="+filepath.Dir(podman)))
	if err != nil {
		return err
	}
	if m, err = measure(5, sandboxed[0], sandboxed[1], contained[0], contained[1]); err != nil {
		return err
	}
	ours, theirs := furtherStep(m[0], m[1]), furtherStep(m[2], m[3])
	b.show("the same binary in podman", m[2], fmt.Sprintf("%.1f times the sandbox", m[2].over(m[0])))
	b.show("each further step in podman", theirs, fmt.Sprintf("%.1f times the sandbox", theirs.over(ours)))
	b.hold("time, to podman's", ours.over(theirs), 0.2)
	return nil
}

func furtherStep(short, long measurement) measurement {
	return measurement{wall: (long.wall - short.wall) / moreSteps, cpu: (long.cpu - short.cpu) / moreSteps, peak: long.peak}
}

func homeAt(dir string) []string {
	return []string{"HOME=" + dir, "XDG_CACHE_HOME=" + dir, "XDG_CONFIG_HOME=" + dir, "XDG_DATA_HOME=" + dir, "DOCKER_CONFIG=" + dir + "/.docker"}
}

// publishEcho returns a home that is logged in to the registry, and the program in its image echo:v1.0.0.
func (b *bench) publishEcho(registry *imagetest.Registry) (home, program string, err error) {
	if home, err = b.write("echo", map[string]string{"echo.go": echoSource}); err != nil {
		return "", "", err
	}
	program = filepath.Join(home, "echo")
	build := exec.Command("go", "build", "-o", program, "echo.go")
	build.Dir, build.Env, build.Stderr = home, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return "", "", err
	}
	entries, err := imagetest.Copy(program, "echo")
	registry.Push(imagetest.Image(v1.Config{Entrypoint: []string{"/echo"}}, imagetest.Layer(entries...)), "echo:v1.0.0")
	return home, program, errors.Join(err, registry.LogIn(home))
}

// pipelines returns renders of a short and a long pipeline of one step, whose image is cached by then.
func (b *bench) pipelines(executor, step string, env []string) (renders [2]command, err error) {
	for i, steps := range []int{1, 1 + moreSteps} {
		kptfile := "apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata: {name: echo}\npipeline:\n  mutators:\n" + strings.Repeat("  - "+step+"\n", steps)
		dir, err := b.write(fmt.Sprint(executor, steps), map[string]string{"Kptfile": kptfile})
		if err != nil {
			return renders, err
		}
		renders[i] = command{args: []string{b.fnpipe, "render", dir, "-o", "unwrap", "--allow-exec", "--executor", executor, "--no-cache"}, env: env}
	}
	_, err = renders[0].run()
	return renders, err
}
