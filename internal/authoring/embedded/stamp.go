package embedded

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/authoring/toolchain"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/watch"
)

// maxStamped is the most source that is hashed. Beyond it, an edit would wait longer than an unchanged run gains.
const maxStamped = 8 << 20

// stamp spares an unchanged Go function the tenths of a second in which go build finds that out.
// Where it cannot see all that a build takes, its key is empty, and Go decides.
type stamp struct{ file, key string }

// stamped is a stamp's file.
type stamped struct {
	Key, Program string
	Command      *toolchain.Command
}

func stampOf(ctx context.Context, tools toolchain.Toolchain, source toolchain.Source, file string) stamp {
	if source.File.Runtime != "go" {
		return stamp{}
	}
	version, err := tools.Version(ctx, source)
	sum := sha256.New()
	if err != nil || version == "" || hashSource(sum, source.Dir) != nil {
		return stamp{}
	}
	settings := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !strings.Contains(variable[:strings.Index(variable, "=")+1], "GO")
	})
	fmt.Fprintf(sum, "%q %q %q", version, settings, source.Env)
	return stamp{file, fmt.Sprintf("1 %x", sum.Sum(nil))}
}

// hashSource takes what .funcignore lists too, since Go does. It takes the times as well,
// so that an edit which was made during a build, and then undone, is still a change.
func hashSource(sum io.Writer, dir string) error {
	root, total := os.DirFS(dir), int64(0)
	return fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == ".git" || name == ".func"):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		info, err := fs.Stat(root, name)
		if err != nil {
			return err
		}
		if total += info.Size(); total > maxStamped || !info.Mode().IsRegular() {
			return errors.ErrUnsupported
		}
		data, err := fs.ReadFile(root, name)
		fmt.Fprintf(sum, "%q %d %d %s", name, info.ModTime().UnixNano(), len(data), data)
		return err
	})
}

// built returns the last build's command, or nil unless that is still right.
func (s stamp) built() *toolchain.Command {
	var last stamped
	data, _ := os.ReadFile(s.file)
	if json.Unmarshal(data, &last) != nil || last.Key != s.key || last.Command == nil || len(last.Command.Args) == 0 || last.Program != programOf(last.Command) {
		return nil
	}
	return last.Command
}

func (s stamp) save(command *toolchain.Command) error {
	if s.key == "" {
		return nil
	}
	data, err := json.Marshal(stamped{s.key, programOf(command), command})
	if err != nil {
		return err
	}
	return filetx.WriteFile(s.file, data)
}

// programOf differs once the program is removed, or another build has replaced it.
func programOf(command *toolchain.Command) string { return watch.Fingerprint(command.Args[:1], nil) }
