package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"kcl-lang.io/lib/go/api"

	"github.com/fnpipe/fnpipe/internal/base/xdg"
)

// test runs the user's own tests, and like any test runner is not confined.
func test(dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	e, err := loadEngine(xdg.CacheDir())
	if err != nil {
		return err
	}
	var result api.TestResult
	if err := e.call("Test", &api.TestArgs{ExecArgs: &api.ExecProgramArgs{WorkDir: dir}, PkgList: []string{dir}}, &result); err != nil {
		return err
	}
	failed := 0
	for _, outcome := range result.Info {
		fmt.Print(outcome.LogMessage)
		if outcome.Error == "" {
			fmt.Println("ok  ", outcome.Name)
			continue
		}
		failed++
		fmt.Println("FAIL", outcome.Name)
		for _, problem := range problemsOf(outcome.Error) {
			fmt.Printf("  %s:%d: %s\n", problem.File, problem.Line, problem.Message)
		}
	}
	switch {
	case len(result.Info) == 0:
		return errors.New("there are no tests: write lambdas named test_NAME in a file named NAME_test.k")
	case failed > 0:
		return fmt.Errorf("%d of %d tests failed", failed, len(result.Info))
	}
	return nil
}
