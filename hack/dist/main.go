// Command dist builds the CLI's release archives and their checksums. "make dist" runs it.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("o", "dist", "the folder to write to")
	version := flag.String("version", "", "the version that the programs report")
	platforms := flag.String("platforms", "", "OS/ARCH pairs, between commas")
	flag.Parse()
	if err := dist(*dir, *version, strings.Split(*platforms, ",")); err != nil {
		log.Fatal(err)
	}
}

func dist(dir, version string, platforms []string) error {
	if version == "" || strings.ContainsAny(version, " /'\"") {
		return fmt.Errorf("%q is no version; give one, as in VERSION=v1.0.0", version)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, platform := range platforms {
		goos, goarch, ok := strings.Cut(platform, "/")
		if !ok {
			return fmt.Errorf("the platform %q is not OS/ARCH", platform)
		}
		extension, pack := ".tar.gz", packTar
		if goos == "windows" {
			extension, pack = ".zip", packZip
		}
		files, err := contents(version, goos, goarch)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		var archive bytes.Buffer
		if err := pack(&archive, files); err != nil {
			return err
		}
		name := fmt.Sprintf("fnpipe_%s_%s_%s%s", strings.TrimPrefix(version, "v"), goos, goarch, extension)
		if err := os.WriteFile(filepath.Join(dir, name), archive.Bytes(), 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
		log.Println(filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "checksums.txt"), checksums.Bytes(), 0o666)
}

func contents(version, goos, goarch string) (files []file, err error) {
	scratch, err := os.MkdirTemp("", "fnpipe-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	build := exec.Command("go", "build", "-trimpath", "-o", scratch,
		"-ldflags=-s -w -X github.com/fnpipe/fnpipe/internal/app/cli.version="+version, "./cmd/fnpipe", "./cmd/fnpipe-kcl")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	programs, err := filepath.Glob(filepath.Join(scratch, "fnpipe*"))
	if err != nil {
		return nil, err
	}
	for i, source := range append(programs, "LICENSE", "README.md") {
		f := file{name: filepath.Base(source), mode: 0o644}
		if i < len(programs) {
			f.mode = 0o755
		}
		if f.data, err = os.ReadFile(source); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}
