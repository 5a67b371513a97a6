package mcp

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/fnpipe/fnpipe/internal/app/testrun"
)

type testInput struct {
	Paths  []string `json:"paths,omitempty" jsonschema:"test files, or folders to search at any depth; the default is the server's folder"`
	Run    string   `json:"run,omitempty" jsonschema:"a regular expression: run only the tests whose names match"`
	Update bool     `json:"update,omitempty" jsonschema:"write the golden files, if the server allows writing"`
	planChoices
}

type testOutput struct {
	Passed  int          `json:"passed"`
	Failed  []failedTest `json:"failed"`
	Updated []string     `json:"updated,omitempty" jsonschema:"the golden files that were written"`
}

type failedTest struct {
	File     string   `json:"file"`
	Name     string   `json:"name"`
	Failures []string `json:"failures"`
	Notes    []string `json:"notes,omitempty" jsonschema:"warnings, and the output of hooks"`
}

func runTests(ctx context.Context, c *call, in testInput) (_ *testOutput, err error) {
	if in.Update && !c.granted.allows(writesFiles) {
		return nil, errors.New("update writes files, which needs --allow-write")
	}
	options := testrun.Options{
		Update: in.Update, AllowHooks: c.Planning.AllowExec && c.granted.allows(runsPrograms), Timeout: time.Minute,
		Planning: &c.Planning, Console: c.log,
		NewPlanner: c.planners(in.planChoices),
		Admit: func(path string) error {
			_, err := c.folder.tree(path)
			return err
		},
	}
	if in.Run != "" {
		if options.Run, err = regexp.Compile(in.Run); err != nil {
			return nil, fmt.Errorf("run: %w", err)
		}
	}
	if len(in.Paths) == 0 {
		in.Paths = []string{"."}
	}
	for i, path := range in.Paths {
		if in.Paths[i], err = c.folder.path(path); err != nil {
			return nil, err
		}
	}
	out := &testOutput{Failed: []failedTest{}}
	err = testrun.Run(ctx, in.Paths, options, func(file testrun.File) error {
		for _, result := range file.Results {
			if out.Updated = append(out.Updated, result.Updated...); len(result.Failures) == 0 {
				out.Passed++
			} else {
				out.Failed = append(out.Failed, failedTest{file.Path, result.Name, result.Failures, result.Notes})
			}
		}
		c.log.Busy("tested " + file.Path)
		return nil
	})
	if err == nil && len(out.Failed) > 0 {
		err = fmt.Errorf("%d of %d tests failed, the first because: %s", len(out.Failed), len(out.Failed)+out.Passed, out.Failed[0].Failures[0])
	}
	return out, err
}
