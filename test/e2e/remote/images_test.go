//go:build e2e

package remote

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/image/clusterimage"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/internal/testkit/imagetest"
)

// images are the steps' and the builders', by name.
var images = map[string]string{}

func pushImages() (err error) {
	if images["fnpipe"], err = cluster.Push("remote/fnpipe:e2e", fnpipe); err != nil {
		return err
	}
	tools := func(names ...string) func() (v1.Image, error) {
		return func() (v1.Image, error) { return imagetest.Tools(names...) }
	}
	shell, err := imagetest.Tools()
	if err != nil {
		return err
	}
	for _, image := range []struct {
		name string
		make func() (v1.Image, error)
	}{
		{"git", tools("git", filepath.Join(ask("git", "--exec-path"), "git-remote-http"))},
		{"s2i", tools("s2i")},
		{"buildah", buildahImage},
		{"toolchain", func() (v1.Image, error) { return goImage(shell) }},
		{"run", func() (v1.Image, error) { return imagetest.RunImage(shell), nil }},
		{"pack-builder", func() (v1.Image, error) { return imagetest.PackBuilder(shell, images["run"]) }},
		{"s2i-builder", func() (v1.Image, error) { return imagetest.S2IBuilder(shell), nil }},
	} {
		made, err := image.make()
		if err != nil {
			return err
		}
		client := &registry.Client{PlainHTTP: []string{cluster.Registry}}
		if images[image.name], err = clusterimage.Push(context.Background(), client, cluster.Registry+"/remote/"+image.name+":e2e", made); err != nil {
			return err
		}
	}
	return nil
}

func ask(program string, args ...string) string {
	output, _ := exec.Command(program, args...).Output() // what needs the answer fails without it
	return strings.TrimSpace(string(output))
}

func buildahImage() (v1.Image, error) {
	image, err := imagetest.Tools("buildah")
	if err != nil {
		return nil, err
	}
	policy := imagetest.File("etc/containers/policy.json", `{"default": [{"type": "insecureAcceptAnything"}]}`)
	ids := "root:1:65535\n"
	libraries := imagetest.Symlink("usr/lib", "local/lib") // it starts itself again, without LD_LIBRARY_PATH
	return imagetest.Extend(image, func(*v1.Config) {}, policy, libraries, imagetest.Dir("var/tmp"), imagetest.File("etc/subuid", ids), imagetest.File("etc/subgid", ids)), nil
}

// goImage has this machine's Go, but only what compiles a function.
func goImage(shell v1.Image) (v1.Image, error) {
	root, tools := ask("go", "env", "GOROOT"), "pkg/tool/linux_"+runtime.GOARCH
	var entries []imagetest.Entry
	for _, name := range []string{"bin/go", "VERSION", "go.env", "pkg/include", tools + "/compile", tools + "/link", tools + "/asm"} {
		copied, err := imagetest.Copy(filepath.Join(root, name), "goroot/"+name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, copied...)
	}
	err := filepath.WalkDir(filepath.Join(root, "src"), func(file string, entry os.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{"cmd", "testdata"}, entry.Name()) {
			return filepath.SkipDir
		} else if err != nil || entry.IsDir() || strings.HasSuffix(file, "_test.go") {
			return err
		}
		text, err := os.ReadFile(file)
		entries = append(entries, imagetest.File("goroot"+strings.TrimPrefix(file, root), string(text)))
		return err
	})
	return imagetest.Extend(shell, func(c *v1.Config) {
		c.Env = []string{"PATH=/goroot/bin:/bin", "GOPROXY=off", `GOFLAGS='-gcflags=all=-N -l -dwarf=false'`} // which is quicker
	}, entries...), err
}
