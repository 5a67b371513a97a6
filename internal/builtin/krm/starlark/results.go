package starlark

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
)

// takeResults reports what a script put in ctx.resource_list["results"], which
// the release drops. It fails if one of them is an error.
func takeResults(step *krm.Step, view *starlark.Dict) error {
	value, found, _ := view.Get(starlark.String("results"))
	if part, ok := value.(deferred); ok {
		value = fromNode(part.node)
	}
	if !found || !bool(value.Truth()) {
		return nil
	}
	step.Depart("took the script's results", nil, nil)
	node, err := toNode(value)
	if err != nil {
		return fmt.Errorf("the script's results%w", err)
	}
	results, err := function.DecodeResults(node)
	if err == nil && len(results) == 0 {
		err = errors.New("they are no list")
	}
	if err != nil {
		return fmt.Errorf(`the script's results must be a list such as [{"message": "text", "severity": "error"}]: %w`, err)
	}
	failures := 0
	for i, result := range results {
		result.Severity = kpt.Severity(strings.ToLower(string(result.Severity)))
		switch result.Severity {
		case kpt.SeverityError:
			failures++
		case kpt.SeverityWarning, kpt.SeverityInfo, "":
		default:
			return fmt.Errorf("the script's results[%d] has the severity %q; want error, warning or info", i, results[i].Severity)
		}
		step.Results = append(step.Results, result)
	}
	if failures > 0 {
		return fmt.Errorf("the script reported %s", english.Count(failures, "error"))
	}
	return nil
}
