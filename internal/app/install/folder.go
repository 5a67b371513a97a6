package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/zip"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
)

// localVersion is that of a build of a folder, unless the user gives one.
const localVersion = "local"

// folderSource is the absolute path of a main package on this machine.
type folderSource string

func (s folderSource) id() string { return filepath.Base(string(s)) }

func (folderSource) digestKey() string { return executor.ModuleDigest }

func (s folderSource) resolve(_ context.Context, j *job) error {
	if info, err := os.Stat(string(s)); err != nil {
		return err
	} else if !info.IsDir() {
		return fmt.Errorf("%s is not a folder; a FunctionConfig can name a program on this machine", s)
	}
	j.record.Version, j.record.Source = cmp.Or(j.Version, localVersion), string(s)
	return nil
}

func (s folderSource) fetch(ctx context.Context, j *job) (string, error) {
	out, err := j.goCommand(ctx, string(s), "env", "GOMOD")
	if err != nil {
		return "", err
	}
	goMod := strings.TrimSpace(string(out))
	if filepath.Base(goMod) != "go.mod" {
		return "", fmt.Errorf("%s is not in a Go module: no go.mod is in it or above it", s)
	}
	sum, err := hashModule(filepath.Dir(goMod))
	if err != nil {
		return "", err
	}
	if err := j.checkDigest(string(s), sum); err != nil {
		return "", err
	}
	j.record.Verification = v1alpha1.LocalSource
	return j.build(ctx, string(s))
}

// hashModule hashes the files that Go would publish, so that a lock holds for any checkout of them.
func hashModule(root string) (string, error) {
	// A file that could not be published is left out, and is no reason not to build.
	checked, err := zip.CheckDir(root)
	if len(checked.Valid) == 0 {
		return "", fmt.Errorf("cannot read the module in %s: %w", root, err)
	}
	names := make([]string, len(checked.Valid))
	for i, name := range checked.Valid {
		names[i] = filepath.ToSlash(strings.TrimPrefix(name, root))
	}
	return dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return os.Open(filepath.Join(root, name)) })
}
