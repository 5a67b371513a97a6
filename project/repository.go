package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/internal/authoring/templates"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

const (
	manifestFile    = "manifest.yaml"
	maxTemplateSize = 64 << 20
)

// repository has templates in func's layout, LANGUAGE/TEMPLATE.
type repository struct {
	address string
	// root keeps symbolic links from leading out.
	root    *os.Root
	scratch string
}

// templateManifest is a manifest.yaml. A template's overrides its language's, and that the repository's.
type templateManifest struct {
	// Templates is the folder of the languages.
	Templates       string                   `json:"templates"`
	Invoke          funcyaml.Kind            `json:"invoke"`
	BuilderImages   map[string]string        `json:"builderImages"`
	Buildpacks      []string                 `json:"buildpacks"`
	BuildEnvs       []funcyaml.Env           `json:"buildEnvs"`
	RunEnvs         []funcyaml.Env           `json:"runEnvs"`
	HealthEndpoints funcyaml.HealthEndpoints `json:"healthEndpoints"`
}

func openRepository(ctx context.Context, text string) (r *repository, err error) {
	address, ref, _ := strings.Cut(text, "#")
	r = &repository{address: address}
	dir := strings.TrimPrefix(address, "file://")
	isBare := paths.Lexists(path.Join(dir, "HEAD")) && paths.Lexists(path.Join(dir, "objects"))
	switch {
	case strings.HasPrefix(address, "-") || strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, ":*"):
		err = errors.New("want a git URL or a folder, and perhaps # and a branch, tag or commit")
	case ref != "" || isBare || !paths.Lexists(dir):
		if r.scratch, err = os.MkdirTemp("", "fnpipe-templates-"); err == nil {
			dir, err = checkout(ctx, address, ref, r.scratch)
		}
	}
	if err == nil {
		r.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		_ = os.RemoveAll(r.scratch)
		return nil, inRepository(address, err)
	}
	return r, nil
}

func (r *repository) close() {
	_ = r.root.Close()
	_ = os.RemoveAll(r.scratch)
}

// manifest returns the settings and the folder of the repository, of a language or of a template.
func (r *repository) manifest(names ...string) (m templateManifest, dir string, err error) {
	err = r.overlay(&m, ".")
	dir = path.Join(".", m.Templates)
	for _, name := range names {
		dir = path.Join(dir, name)
		err = cmp.Or(err, r.overlay(&m, dir))
	}
	return m, dir, err
}

func (r *repository) overlay(m *templateManifest, dir string) error {
	name := path.Join(dir, manifestFile)
	file, err := r.read(name, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	text, err := resource.DecodeText(file.Data)
	root, parseErr := yamltree.ParseValue(text)
	if err = cmp.Or(err, parseErr, root.Decode(m)); err != nil {
		return resource.AtFile(name, err)
	}
	return nil
}

// read returns a file, if it fits beside those that have been taken.
func (r *repository) read(name string, taken int) (file templates.File, err error) {
	info, err := r.root.Stat(name)
	switch {
	case err != nil:
		return file, err
	case !info.Mode().IsRegular():
		return file, fmt.Errorf("%s is neither a file nor a link to one", name)
	case int64(taken)+info.Size() > maxTemplateSize:
		return file, fmt.Errorf("%s takes the template past %d MiB", name, maxTemplateSize>>20)
	}
	file.Mode = 0o644 | info.Mode()&0o111
	file.Data, err = r.root.ReadFile(name)
	return file, err
}

// folders returns the languages, or the templates of one.
func (r *repository) folders(names ...string) (folders []string, err error) {
	_, dir, err := r.manifest(names...)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(r.root.FS(), dir)
	for _, entry := range entries {
		// func keeps these two beside its languages and templates.
		if name := entry.Name(); entry.IsDir() && name[0] != '.' && name != "certs" && name != "scaffolding" {
			folders = append(folders, name)
		}
	}
	return folders, err
}

func (r *repository) list() (list []Template, err error) {
	defer func() { err = inRepository(r.address, err) }()
	languages, err := r.folders()
	if err != nil {
		return nil, err
	}
	for _, language := range languages {
		names, err := r.folders(language)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			m, _, err := r.manifest(language, name)
			if err != nil {
				return nil, err
			}
			list = append(list, Template{Language: language, Name: name, Kind: cmp.Or(m.Invoke, funcyaml.HTTP)})
		}
	}
	if len(list) == 0 {
		return nil, errors.New("it has no folder LANGUAGE/TEMPLATE")
	}
	return list, nil
}

func (r *repository) instantiate(template string, f *funcyaml.File) (files []templates.File, err error) {
	list, err := r.list()
	if err != nil {
		return nil, err
	}
	defer func() { err = inRepository(r.address, err) }()
	var names []string
	for _, t := range list {
		names = append(names, t.Language+"/"+t.Name)
	}
	if wanted := f.Runtime + "/" + template; !slices.Contains(names, wanted) {
		return nil, fmt.Errorf("it has no template %s: choose one of %s", wanted, strings.Join(names, ", "))
	}
	m, dir, err := r.manifest(f.Runtime, template)
	if err != nil {
		return nil, err
	}
	if m.Invoke != funcyaml.HTTP {
		f.Invoke = m.Invoke
	}
	f.Build = funcyaml.Build{BuilderImages: m.BuilderImages, Buildpacks: m.Buildpacks, BuildEnvs: m.BuildEnvs}
	f.Run.Envs, f.Deploy.HealthEndpoints = m.RunEnvs, m.HealthEndpoints
	return r.files(dir)
}

// files reads a template. A link to a file of the repository becomes a copy of it.
func (r *repository) files(dir string) (files []templates.File, err error) {
	taken := 0
	err = fs.WalkDir(r.root.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		relative := strings.TrimPrefix(name, dir+"/")
		switch {
		case err != nil:
			return err
		case strings.EqualFold(entry.Name(), ".git") || strings.EqualFold(entry.Name(), stateDir):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && relative != manifestFile && relative != funcyaml.FileName:
			file, err := r.read(name, taken)
			file.Path, taken = relative, taken+len(file.Data)
			files = append(files, file)
			return err
		}
		return nil
	})
	return files, err
}
