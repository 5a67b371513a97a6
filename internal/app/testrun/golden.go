package testrun

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/base/textdiff"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/resource"
)

// goldenExtension keeps --update from replacing a source, and other commands from reading a golden file as one.
const goldenExtension = ".golden"

// expectGolden compares the output with a file at or below the test's folder, or writes it.
func (t *trial) expectGolden(testFile, name string, output func() ([]byte, error)) error {
	dir := filepath.Dir(testFile)
	path := filepath.Join(dir, name)
	if !filepath.IsLocal(name) || !isInside(dir, path) || filepath.Ext(name) != goldenExtension {
		return fmt.Errorf("%s must be in the test's folder or below it, and end in %s", name, goldenExtension)
	}
	data, err := output()
	if err = errors.Join(err, t.admit(path)); err != nil {
		return err
	}
	have := withUnixLines(string(data))
	if first, _ := t.goldens.LoadOrStore(paths.RealSoFar(path), have); t.Update && first != have {
		return fmt.Errorf("%s is also the golden file of another output", path)
	}
	want, err := readGolden(path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err != nil && !missing:
		return err
	case !missing && want == have:
		return nil
	case t.Update:
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		} else if err := filetx.WriteFile(path, []byte(have)); err != nil {
			return err
		}
		t.Updated = append(t.Updated, path)
		return nil
	case missing:
		return fmt.Errorf("%s does not exist; --update writes it", path)
	}
	return fmt.Errorf("the output is not that of %s; if it is right, --update writes it:\n%s", path, t.diff(path, want, have))
}

func readGolden(path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", err
	} else if err := limit.Regular(path); err != nil {
		return "", err
	}
	text, err := resource.ReadText(path)
	return withUnixLines(text), err
}

func withUnixLines(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

func (t *trial) diff(name, want, have string) string {
	var text strings.Builder
	// A builder does not fail.
	_ = sensitive.Diff{Known: &t.secrets}.Write(&text, textdiff.Side{Name: name, Text: want}, textdiff.Side{Name: "output", Text: have})
	return text.String()
}

func isInside(dir, path string) bool {
	return paths.Contains(paths.RealSoFar(dir), paths.RealSoFar(path))
}
