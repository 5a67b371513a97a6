package function

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Origin says where a step's input is written, so that a builtin can name the user's
// own lines and find the files beside them. Its methods take nil, which is what a server has.
type Origin struct {
	// File is the user's file, as messages name it, and Input the step's input in it. Either may be absent.
	File  string
	Input *yamltree.Node
	// Dir is the folder of File, from which a relative path starts.
	Dir string
	// Root is the folder outside which nothing is read. If it is empty, nothing is.
	Root string
	// Program is the folder of the function's own source, for an input that names none.
	Program string
	// Script is the file that the input's script was read from, as messages name it.
	Script string
	// Folders are those that the user has named for paths of the function's image, by the path. That under "" stands for any other.
	Folders map[string]string
}

// IsScriptFile reports whether the source of a starlark step is the name of a file, which no script could be.
func IsScriptFile(source string) bool {
	return strings.HasSuffix(source, ".star") && !strings.ContainsAny(source, "\n#=(")
}

type originKey struct{}

// WithOrigin returns the context for a call of a step.
func WithOrigin(ctx context.Context, origin *Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// OriginOf returns the origin of the step that is being called, or nil.
func OriginOf(ctx context.Context) *Origin {
	origin, _ := ctx.Value(originKey{}).(*Origin)
	return origin
}

// Position says where a line of the string at a path of the input is, as "file:line" where it can.
func (o *Origin) Position(line int, path ...string) string {
	field := strings.Join(path, ".")
	if o == nil || o.File == "" || o.inputAt(path).Line() == 0 {
		return fmt.Sprintf("%s:%d", field, line)
	}
	switch text := o.inputAt(path); {
	case text.IsLiteral():
		return fmt.Sprintf("%s:%d", o.File, text.Line()+line)
	case !strings.Contains(text.Text(), "\n"):
		return fmt.Sprintf("%s:%d", o.File, text.Line())
	default: // the string's lines are not the file's
		return fmt.Sprintf("%s:%d (line %d of %s)", o.File, text.Line(), line, field)
	}
}

// inputAt follows keys, and the indexes of lists.
func (o *Origin) inputAt(path []string) *yamltree.Node {
	node := o.Input
	for _, key := range path {
		if i, err := strconv.Atoi(key); err == nil && node.Kind() == yamltree.Sequence {
			node = node.Item(i)
		} else {
			node = node.Get(key)
		}
	}
	return node
}

// ErrOutside is the error of [Origin.Resolve] for a path that leads out of the root.
var ErrOutside = errors.New("is outside the folder that the step may read")

// Resolve returns the absolute path, free of links, of a file or folder inside the root.
// Its errors follow the path's name, as "does not exist" does.
func (o *Origin) Resolve(path string) (string, error) {
	if o == nil || o.Root == "" {
		return "", errors.New("is a path, and a step that runs here has no files")
	}
	root, rootErr := realPath(o.Root)
	dir, dirErr := realPath(o.Dir)
	if err := errors.Join(rootErr, dirErr); err != nil {
		return "", fmt.Errorf("cannot be reached: %w", err)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path // so that the error does not tell what exists outside
	}
	if relative, relErr := filepath.Rel(root, resolved); relErr != nil || !filepath.IsLocal(relative) {
		return "", ErrOutside
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", absentError{}
	case err != nil:
		return "", fmt.Errorf("cannot be reached: %w", err)
	}
	return resolved, nil
}

type absentError struct{}

func (absentError) Error() string { return "does not exist" }
func (absentError) Unwrap() error { return fs.ErrNotExist }

// Name returns what messages call a path from [Origin.Resolve]: its way from File's folder.
func (o *Origin) Name(resolved string) string {
	if o == nil {
		return resolved
	}
	dir, dirErr := realPath(o.Dir)
	relative, err := filepath.Rel(dir, resolved)
	if dirErr != nil || err != nil {
		return resolved
	}
	return filepath.Join(filepath.Dir(o.File), relative)
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
