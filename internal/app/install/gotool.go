package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/module"

	"github.com/fnpipe/fnpipe/internal/run/process"
	"github.com/fnpipe/fnpipe/progress"
)

// goCommand runs the go command, and returns its output even if it fails.
func (j *job) goCommand(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := process.Command(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GO111MODULE=on", "CGO_ENABLED=0", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOTMPDIR="+j.staging)
	if _, local := j.Source.(folderSource); !local {
		cmd.Env = append(cmd.Env, "GOWORK=off")
	}
	if j.Offline {
		cmd.Env = append(cmd.Env, "GOPROXY=off", "GONOPROXY=none")
	}
	stdout, stderr := &bytes.Buffer{}, &goLog{progress: j.Progress}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errNoGo
	case err != nil && stderr.String() != "":
		return stdout.Bytes(), errors.New(strings.TrimSpace(stderr.String()))
	default:
		return stdout.Bytes(), err
	}
}

var errNoGo = errors.New("building from source needs the go command on PATH; install Go, or use --prebuilt")

// goLog turns the go command's download messages into progress, and keeps the rest.
type goLog struct {
	process.Log
	progress progress.Reporter
}

func (l *goLog) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if bytes.HasPrefix(line, []byte("go: downloading ")) {
			l.progress.Busy(string(line[len("go: "):]))
		} else if _, err := l.Log.Write(line); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// goModule is what "go list -m" and "go mod download" say of a module.
type goModule struct {
	Path, Version, Zip, Sum string
	Versions                []string
	Error                   json.RawMessage
}

// queryModule asks from within an empty module, so that no go.mod or go.sum of the user's has a say.
func (j *job) queryModule(ctx context.Context, args ...string) (m goModule, err error) {
	dir := filepath.Join(j.staging, "query")
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module query\n"), 0o644)); err != nil {
		return m, err
	}
	out, err := j.goCommand(ctx, dir, args...)
	var message string
	if decodeErr := json.Unmarshal(out, &m); json.Unmarshal(m.Error, &message) == nil {
		return m, errors.New(message)
	} else if err == nil {
		err = decodeErr
	}
	return m, err
}

// checksumSettings say for which modules Go consults its checksum database.
type checksumSettings struct{ GOSUMDB, GONOSUMDB string }

func (j *job) checksumSettings(ctx context.Context) (s checksumSettings, err error) {
	out, err := j.goCommand(ctx, j.staging, "env", "-json", "GOSUMDB", "GONOSUMDB")
	if err == nil {
		err = json.Unmarshal(out, &s)
	}
	return s, err
}

// exemption returns the setting that keeps a module from being checked, or "".
func (s checksumSettings) exemption(path string) string {
	switch {
	case s.GOSUMDB == "off":
		return "GOSUMDB=off"
	case module.MatchPrefixPatterns(s.GONOSUMDB, path):
		return "GONOSUMDB or GOPRIVATE"
	default:
		return ""
	}
}

// build compiles the main package in a folder.
func (j *job) build(ctx context.Context, dir string, flags ...string) (program string, err error) {
	j.Progress.Busy("building " + j.ID)
	// Given a folder to write to, go refuses a package that is no program.
	out := filepath.Join(j.staging, "bin") + string(filepath.Separator)
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", out}, flags...)
	if _, err := j.goCommand(ctx, dir, append(args, ".")...); err != nil {
		return "", fmt.Errorf("cannot build %s: %w", j.record.Source, err)
	}
	files, err := os.ReadDir(out)
	if err != nil || len(files) != 1 {
		return "", fmt.Errorf("building %s gave no program", j.record.Source)
	}
	return filepath.Join(out, files[0].Name()), nil
}
