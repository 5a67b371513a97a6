package toolchain

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/paths"
)

type quarkus struct{}

func (quarkus) unpack(target, app string) error {
	built := filepath.Join(target, "quarkus-app")
	if !paths.Lexists(filepath.Join(built, "quarkus-run.jar")) {
		return errors.New("the build left no target/quarkus-app: use quarkus-maven-plugin's build goal, with the default fast-jar packaging")
	}
	if err := copyTree(built, app); err != nil {
		return err
	}
	// The jars that Quarkus makes have the time of the build in them.
	own, _ := fs.Glob(os.DirFS(app), "*/*.jar")
	for _, jar := range append(own, "quarkus-run.jar") {
		if err := normalizeJar(filepath.Join(app, jar)); err != nil {
			return err
		}
	}
	return nil
}

func (quarkus) libraries() string { return "lib" }

func (quarkus) start(_, at string) ([]string, error) {
	return []string{"-jar", at + "/quarkus-run.jar"}, nil
}

func (quarkus) listen(_ Source, host, port string) []string {
	return []string{"-Dquarkus.http.host=" + host, "-Dquarkus.http.port=" + port, "-Dquarkus.management.host=" + host}
}

func (quarkus) builderEnv() []string {
	return []string{
		"BP_MAVEN_BUILT_ARTIFACT=target/quarkus-app/lib/ target/quarkus-app/*.jar target/quarkus-app/app/ target/quarkus-app/quarkus/",
		"MAVEN_S2I_ARTIFACT_DIRS=target/quarkus-app",
		"S2I_SOURCE_DEPLOYMENTS_FILTER=lib quarkus-run.jar app quarkus",
	}
}

type springBoot struct{}

func (springBoot) unpack(target, app string) error {
	entries, err := os.ReadDir(target)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".jar" {
			continue
		}
		jar, err := zip.OpenReader(filepath.Join(target, entry.Name()))
		if err != nil {
			return err
		}
		defer jar.Close()
		if slices.ContainsFunc(jar.File, func(file *zip.File) bool { return strings.HasPrefix(file.Name, "BOOT-INF/lib/") }) {
			return os.CopyFS(app, jar)
		}
	}
	return errors.New("the build left no executable jar in target: add spring-boot-maven-plugin to pom.xml")
}

func (springBoot) libraries() string { return "BOOT-INF/lib" }

func (springBoot) start(app, at string) ([]string, error) {
	manifest, err := os.ReadFile(filepath.Join(app, "META-INF", "MANIFEST.MF"))
	if err != nil {
		return nil, err
	}
	// A line that begins with a space continues the one before.
	unfolded := strings.NewReplacer("\r\n ", "", "\n ", "").Replace(string(manifest))
	match := regexp.MustCompile(`(?m)^Main-Class: (\S+)`).FindStringSubmatch(unfolded)
	if match == nil {
		return nil, errors.New("the jar's manifest has no Main-Class: add spring-boot-maven-plugin to pom.xml")
	}
	return []string{"-cp", at, match[1]}, nil
}

func (springBoot) listen(source Source, host, port string) []string {
	properties := []string{"-Dserver.address=" + host, "-Dserver.port=" + port}
	// Spring refuses an address for management unless that has a port of its own.
	ownPort := regexp.MustCompile(`(?m)^\s*management\.server\.port\b|^management:\n( .*\n|\n)*? +server:\n( .*\n|\n)*? +port:`)
	if slices.ContainsFunc(source.Files, func(name string) bool {
		if !strings.HasPrefix(name, "src/main/resources/application") {
			return false
		}
		data, _ := os.ReadFile(filepath.Join(source.Dir, name))
		return ownPort.Match(bytes.ReplaceAll(data, []byte("\r"), nil))
	}) {
		properties = append(properties, "-Dmanagement.server.address="+host)
	}
	return properties
}

func (springBoot) builderEnv() []string { return nil }
