package gotemplating

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/resource"
)

// embeddedDir is where the image of a project's function has its templates.
const embeddedDir = "/src"

// folderSource reads the templates that the function's image would have at dirPath.
func folderSource(origin *function.Origin, dirPath string) (*source, error) {
	within, dir, err := locate(origin, dirPath)
	if err != nil {
		return nil, err
	}
	root, err := within.Resolve(dir)
	if err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	s := &source{}
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != root && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		}
		text, err := readTemplate(within, name)
		if err != nil {
			return err
		}
		return limit.Source(s.add(part{file: within.Name(name)}, text).text.String())
	})
	if err == nil && len(s.parts) == 0 {
		err = fmt.Errorf("%s has no template", within.Name(root))
	}
	s.write(separator) // which the releases put after every file
	return s, err
}

// locate returns the folder on this machine for one of the image, and what it must stay within.
func locate(origin *function.Origin, dirPath string) (within *function.Origin, dir string, err error) {
	if origin == nil || origin.Root == "" {
		return nil, "", errors.New("it is in the function's image, which a builtin does not have; " +
			"run the image instead (pinning it by digest does that), or use the source Inline")
	}
	if rest, ok := below(embeddedDir, dirPath); ok && origin.Program != "" {
		dir, err = filepath.Abs(filepath.Join(origin.Program, rest))
		return origin, dir, err
	}
	for inImage := path.Clean("/" + dirPath); ; inImage = path.Dir(inImage) {
		if folder, named := origin.Folders[inImage]; named {
			rest, _ := below(inImage, dirPath)
			return confinedTo(folder), rest, nil
		}
		if inImage == "/" {
			break
		}
	}
	if folder, named := origin.Folders[""]; named {
		return confinedTo(folder), ".", nil
	}
	if _, err := os.Lstat(filepath.Join(origin.Dir, dirPath)); path.IsAbs(dirPath) || err != nil {
		return nil, "", fmt.Errorf("it is in the function's image; name the folder here that stands for it, with --template-dir %s=DIR", dirPath)
	}
	return origin, dirPath, nil
}

// confinedTo returns the origin of a file in a folder, from which only that folder can be read.
func confinedTo(folder string) *function.Origin {
	return &function.Origin{File: filepath.Join(folder, "template"), Dir: folder, Root: folder}
}

// below returns a path of the image relative to one of its folders. The image's working folder is its root.
func below(folder, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path.Clean("/"+name)+"/", strings.TrimSuffix(folder, "/")+"/")
	return filepath.Clean(filepath.FromSlash(rest)), ok
}

func readTemplate(within *function.Origin, name string) (string, error) {
	file, err := within.Resolve(name)
	if err != nil {
		return "", fmt.Errorf("%s %w", within.Name(name), err)
	}
	if err := limit.Regular(file); err != nil {
		return "", err
	}
	return resource.ReadText(file)
}
