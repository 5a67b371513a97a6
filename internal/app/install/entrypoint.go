package install

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/fnpipe/fnpipe/internal/image/imagecache"
)

// entrypoint copies an image's program into the staging folder, and records its arguments.
func (j *job) entrypoint(image v1.Image, config v1.Config) (string, error) {
	command := slices.Concat(config.Entrypoint, config.Cmd)
	if len(command) == 0 {
		return "", errors.New("it has no entrypoint")
	}
	archive, err := j.flatten(image)
	if err != nil {
		return "", err
	}
	files := imageFiles{}
	err = j.walk(archive, func(m member, _ io.Reader) error {
		files[path.Join("/", m.name)] = m
		return nil
	})
	if err != nil {
		return "", err
	}
	found, ok := files.lookPath(command[0], config)
	if !ok {
		return "", fmt.Errorf("it does not have its entrypoint, %s", command[0])
	}
	program, err := j.extract(archive, found.name)
	if err != nil {
		return "", err
	}
	isFile := func(arg string) bool { _, ok := files.find(config.WorkingDir, arg); return ok }
	if j.record.Args = command[1:]; !standsAlone(program) || slices.ContainsFunc(j.record.Args, isFile) {
		return "", fmt.Errorf("its entrypoint, %s, needs other files of the image; let a step name the image instead", strings.Join(command, " "))
	}
	j.record.Lacks = files.beside(found)
	return program, nil
}

// flatten writes an image's files as one archive. Each layer's digest is checked as it is read.
func (j *job) flatten(image v1.Image) (string, error) {
	manifest, err := image.Manifest()
	if err != nil {
		return "", err
	}
	left := j.maxSize()
	for _, layer := range manifest.Layers {
		left -= layer.Size
		if left < 0 || layer.Size < 0 {
			return "", tooLarge(j.maxSize())
		}
	}
	f, err := os.Create(filepath.Join(j.staging, "image.tar"))
	if err != nil {
		return "", err
	}
	files := mutate.Extract(image)
	_, err = io.Copy(f, &metered{r: files, limit: j.maxSize(), report: func(done int64) { j.Progress.Transfer("pulling "+j.ID, done, 0) }})
	return f.Name(), errors.Join(err, files.Close(), f.Close())
}

// imageFiles holds an image's members by their absolute paths.
type imageFiles map[string]member

func (files imageFiles) lookPath(command string, config v1.Config) (member, bool) {
	for _, candidate := range imagecache.Candidates(command, config.Env, config.WorkingDir) {
		if m, ok := files.find("/", candidate); ok {
			return m, true
		}
	}
	return member{}, false
}

// find returns the regular file that a path leads to, following links within the image.
func (files imageFiles) find(dir, name string) (member, bool) {
	if !path.IsAbs(name) {
		name = dir + "/" + name
	}
	resolved, err := imagecache.Resolve(files, name)
	m, ok := files[path.Join("/", resolved)]
	return m, ok && err == nil && m.mode.IsRegular()
}

func (files imageFiles) Readlink(name string) (string, error) {
	if link := files[path.Join("/", name)].link; link != "" {
		return link, nil
	}
	return "", fs.ErrInvalid
}

// standsAlone reports whether a program needs neither an interpreter nor the image's libraries.
func standsAlone(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return isProgram(program) && !startsWith(program, "#!")
	}
	defer file.Close()
	return !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
