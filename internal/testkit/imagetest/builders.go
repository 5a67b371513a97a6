package imagetest

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

// Tools returns an image of a shell and of programs on the PATH, which it has in /usr/local/bin.
func Tools(names ...string) (v1.Image, error) {
	entries := []Entry{
		File("etc/passwd", "root:x:0:0::/root:/bin/sh\nbuilder:x:1001:1000::/tmp:/bin/sh\n"),
		File("etc/group", "root:x:0:\nbuilder:x:1000:\n"),
	}
	var linked []string
	for _, name := range append([]string{"busybox"}, names...) {
		copied, path, err := program(name, "usr/local/bin/"+filepath.Base(name))
		if err != nil {
			return nil, err
		}
		if entries = append(entries, copied...); exec.Command("ldd", path).Run() == nil {
			linked = append(linked, path)
		}
	}
	for _, applet := range []string{"sh", "tar", "cat", "cp", "chown", "id", "sleep", "touch"} {
		entries = append(entries, Symlink("bin/"+applet, "/usr/local/bin/busybox"))
	}
	return base(entries, append(linked, "/bin/true")) // ldd wants at least one
}

func program(name, at string) (entries []Entry, path string, err error) {
	if path, err = exec.LookPath(name); err != nil {
		return nil, "", fmt.Errorf("%s is not installed; see .ci/install", name)
	}
	entries, err = Copy(path, at)
	return entries, path, err
}

// Extend returns an image with one more layer and a changed configuration.
func Extend(image v1.Image, edit func(*v1.Config), entries ...Entry) v1.Image {
	file, err := image.ConfigFile()
	must(err)
	config := *file.Config.DeepCopy()
	edit(&config)
	image, err = mutate.Config(image, config)
	must(err)
	image, err = mutate.AppendLayers(image, Layer(entries...))
	must(err)
	return image
}

// assemble builds a project of shell scripts, in its folder. start.sh is the function,
// and hook.sh, if there is one, is part of the build.
const assemble = `for file in *.sh; do sh -n "$file"; done
if [ -f hook.sh ]; then . ./hook.sh; fi
`

// ShellFunction returns the files, but for func.yaml, of a function that these builders
// can build. It answers GET / with a text. As a Node project, it is given no scaffolding.
func ShellFunction(text string) map[string]string {
	return map[string]string{
		"package.json":     "{}",
		"start.sh":         `exec busybox httpd -f -p "${LISTEN_ADDRESS:-8080}"`,
		"index.html":       text,
		"health/liveness":  "",
		"health/readiness": "",
	}
}

// Buildpack returns the files of a buildpack whose build is a shell script.
func Buildpack(id, version, script string) map[string]string {
	return map[string]string{
		"buildpack.toml": fmt.Sprintf("api = \"0.10\"\n[buildpack]\nid = %q\nversion = %q\n[[targets]]\nos = \"linux\"\n", id, version),
		"bin/detect":     "#!/bin/sh\n[ -f package.json ] || exit 100\n",
		"bin/build":      "#!/bin/sh\nset -e\n" + script,
	}
}

// Files returns entries for texts below a folder.
func Files(dir string, texts map[string]string) (entries []Entry) {
	for name, text := range texts {
		entries = append(entries, File(dir+"/"+name, text))
	}
	return entries
}

// RunImage makes an image from [Tools] the base of what a [PackBuilder] builds.
func RunImage(shell v1.Image) v1.Image {
	return Extend(shell, func(c *v1.Config) { c.User = "1002:1000" })
}

// PackBuilder adds the real lifecycle and the buildpack test/shell to an image from [Tools].
func PackBuilder(shell v1.Image, runImage string) (v1.Image, error) {
	lifecycle, _, lifecycleErr := program("lifecycle", "cnb/lifecycle/lifecycle")
	launcher, _, launcherErr := program("launcher", "cnb/lifecycle/launcher")
	if err := errors.Join(lifecycleErr, launcherErr); err != nil {
		return nil, err
	}
	const launch = `printf '[[processes]]\ntype = "web"\ncommand = ["sh", "start.sh"]\ndefault = true\n' >"$CNB_LAYERS_DIR/launch.toml"`
	entries := slices.Concat(lifecycle, launcher, Files("cnb/buildpacks/test_shell/1.0.0", Buildpack("test/shell", "1.0.0", assemble+launch)), []Entry{
		Symlink("cnb/lifecycle/creator", "lifecycle"),
		File("cnb/order.toml", "[[order]]\n[[order.group]]\nid = \"test/shell\"\nversion = \"1.0.0\"\n"),
	})
	return Extend(shell, func(c *v1.Config) {
		c.User, c.Env = "1001:1000", append(c.Env, "CNB_USER_ID=1001", "CNB_GROUP_ID=1000")
		c.Labels = map[string]string{
			"io.buildpacks.builder.metadata": fmt.Sprintf(`{"images": [{"image": %q}], "lifecycle": {"version": "0.21.0", "apis": {"platform": {"supported": ["0.11", "0.12", "0.15"]}}}}`, runImage),
			"io.buildpacks.buildpack.layers": `{"test/shell": {"1.0.0": {"api": "0.10"}}}`,
		}
	}, entries...), nil
}

// S2IBuilder adds s2i's scripts to an image from [Tools]. Neither their folder nor its user is s2i's default.
func S2IBuilder(shell v1.Image) v1.Image {
	app := Dir("app")
	app.Uid = 185
	return Extend(shell, func(c *v1.Config) {
		c.User, c.WorkingDir, c.Labels = "185", "/app", map[string]string{"io.openshift.s2i.scripts-url": "image:///s2i"}
	}, app, File("s2i/assemble", "#!/bin/sh\nset -e\ncp -R /tmp/src/. .\n"+assemble), File("s2i/run", "#!/bin/sh\nexec sh start.sh\n"))
}
