package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

// jvm packages a copy of the project with Maven. The result runs on every platform.
type jvm struct{ framework framework }

// framework is what differs between Quarkus and Spring Boot.
type framework interface {
	// unpack lays out what Maven left in target as an application in app.
	unpack(target, app string) error
	// libraries is the folder of an application, with slashes, that holds its dependencies.
	libraries() string
	// start returns java's arguments for the application in app, which runs from the folder at.
	start(app, at string) ([]string, error)
	// listen returns the properties that keep every server on a host.
	listen(source Source, host, port string) []string
	builderEnv() []string
}

// Without this Java keeps counters in /tmp, and takes only a quarter of a container's memory.
var imageJavaFlags = []string{"-XX:-UsePerfData", "-XX:MaxRAMPercentage=70"}

// javaTool is the Java that Maven uses.
func javaTool(source Source) tool {
	java := tool{"java", "a JDK, 17 or later, from https://adoptium.net"}
	if home := source.getenv("JAVA_HOME"); home != "" {
		java.name = filepath.Join(home, "bin", "java")
	}
	return java
}

func (j jvm) Host(ctx context.Context, source Source, address string) (*Command, error) {
	app, _, err := j.build(ctx, source)
	if err != nil {
		return nil, err
	}
	java, err := javaTool(source).find()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	start, err := j.framework.start(app, app)
	return &Command{Args: slices.Concat([]string{java}, j.framework.listen(source, host, port), start), Dir: source.Dir}, err
}

func (j jvm) Assemble(ctx context.Context, source Source, platform v1.Platform) (*Program, error) {
	app, version, err := j.build(ctx, source)
	if err != nil {
		return nil, err
	}
	code, libraries := source.work("code"), j.framework.libraries()
	if err := errors.Join(os.RemoveAll(code), copyTree(app, code, libraries)); err != nil {
		return nil, err
	}
	taken, _ := fs.Glob(os.DirFS(app), "*")
	assets, err := source.assets(platform, ".java", append(taken, "src", "pom.xml", "settings.xml", ".mvn", "mvnw", "mvnw.cmd")...)
	if err != nil {
		return nil, err
	}
	start, err := j.framework.start(app, imageDir)
	major, _, _ := strings.Cut(version, ".")
	return &Program{
		Base:         "docker.io/library/eclipse-temurin:" + major + "-jre",
		Dependencies: []Tree{{filepath.Join(app, filepath.FromSlash(libraries)), imageDir + "/" + libraries}},
		Code:         append([]Tree{{code, imageDir}}, assets...),
		Entrypoint:   slices.Concat([]string{"java"}, imageJavaFlags, start),
		WorkingDir:   imageDir,
	}, err
}

func (j jvm) Stage(context.Context, Source, string) ([]string, error) {
	return append([]string{"BP_JVM_VERSION=21"}, j.framework.builderEnv()...), nil
}

func (jvm) Version(ctx context.Context, source Source) (string, error) {
	out, err := source.output(ctx, call{tool: javaTool(source), args: []string{"--version"}})
	version := regexp.MustCompile(`\d[\d.]*`).FindString(out)
	if err == nil && version == "" {
		err = fmt.Errorf("cannot tell Java's version from %q", out)
	}
	return version, err
}

func (j jvm) build(ctx context.Context, source Source) (app, version string, err error) {
	if !paths.Lexists(filepath.Join(source.Dir, "pom.xml")) {
		return "", "", errors.New("the project has no pom.xml: only Maven is supported on this machine, so try --builder pack")
	}
	if version, err = j.Version(ctx, source); err != nil {
		return "", "", err
	}
	app, dir := source.work("app"), source.work("maven")
	return app, version, source.once(app, source.Files, []string{version, source.File.Runtime}, func() error {
		if err := source.mirror(dir, source.Files, ""); err != nil {
			return err
		}
		args := []string{
			"--batch-mode", "--quiet", "-Dmaven.test.skip=true", "-Dproject.build.outputTimestamp=1980-02-01T00:00:00Z",
			"-Dquarkus.analytics.disabled=true", "package",
		}
		// Maven before 3.9 does not read MAVEN_ARGS.
		if source.Offline {
			args = append(args, "--offline")
		} else if source.Refresh {
			args = append(args, "--update-snapshots")
		}
		if err := source.run(ctx, call{tool: mavenTool(dir), dir: dir, args: args}); err != nil {
			return err
		}
		return j.framework.unpack(filepath.Join(dir, "target"), app)
	})
}

// mavenTool falls back on the project's wrapper, which downloads a Maven.
func mavenTool(dir string) tool {
	maven := tool{"mvn", "Maven from https://maven.apache.org/install.html"}
	wrapper := tool{filepath.Join(dir, "mvnw"), maven.install}
	if runtime.GOOS == "windows" {
		wrapper.name += ".cmd"
	}
	if _, err := maven.find(); err != nil && paths.Lexists(wrapper.name) {
		return wrapper
	}
	return maven
}
