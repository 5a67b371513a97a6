package pac

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/delivery/tekton"
	"github.com/fnpipe/fnpipe/internal/object/format"
)

const (
	group = "pipelinesascode.tekton.dev"
	// heading marks a file that may be replaced.
	heading = "# Written by \"fnpipe config git set\", which replaces any edit while this line is here.\n"
)

// PipelineRun returns the text of a function's file: its task, run at each push to a branch.
func PipelineRun(function, account string, job tekton.Job) ([]byte, error) {
	// The annotation is a list of patterns, and the file is a template.
	if !regexp.MustCompile(`^[^,{}\]&"']+$`).MatchString(job.Git.Revision) {
		return nil, fmt.Errorf("the branch %q has a character that Pipelines-as-Code would read as a pattern", job.Git.Revision)
	}
	job.Pushed = true
	text, err := format.Encode(tekton.Object{
		"apiVersion": tekton.TaskRuns.APIVersion, "kind": "PipelineRun",
		"metadata": tekton.Object{
			"name":   function + "-on-push",
			"labels": tekton.Object{tekton.FunctionLabel: function},
			"annotations": tekton.Object{
				group + "/on-event": "[push]", group + "/on-target-branch": "[" + job.Git.Revision + "]", group + "/max-keep-runs": "5",
			},
		},
		"spec": tekton.Object{
			"taskRunTemplate": tekton.Object{"serviceAccountName": account},
			"pipelineSpec":    tekton.Object{"tasks": []tekton.Object{{"name": "build-and-deploy", "taskSpec": job.Task()}}},
		},
	})
	return append([]byte(heading), text...), err
}

// File is the path of a function's PipelineRun.
type File string

// FileOf returns a function's file in the root of its repository, which is the only place where one is read.
func FileOf(root, function string) File {
	return File(filepath.Join(root, ".tekton", function+".yaml"))
}

// Check refuses a file that is someone else's.
func (f File) Check() error {
	text, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && !bytes.Contains(text, []byte(heading[:len(heading)-1])) {
		return fmt.Errorf("%s is not fnpipe's: move it away first", f)
	}
	return err
}

// Write leaves a file that already has the text alone.
func (f File) Write(text []byte) error {
	if before, _ := os.ReadFile(string(f)); bytes.Equal(before, text) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o755); err != nil {
		return err
	}
	return filetx.WriteFile(string(f), text)
}

// Remove takes the folder too if that is then empty, and reports whether the file was there.
func (f File) Remove() (bool, error) {
	err := os.Remove(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	_ = os.Remove(filepath.Dir(string(f)))
	return err == nil, err
}
