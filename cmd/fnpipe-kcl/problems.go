package main

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/internal/run/kclapi"
)

const maxProblems = 10

// problemsOf reads the engine's report. That gives each problem a title, and then either
//
//	---> File prog.k:3:1: the message
//
// or, for a file that the engine can show,
//
//	 --> main.k:3:1
//	  |
//	3 | the line
//	  | ^ the message
func problemsOf(report string) []kclapi.Problem {
	var (
		colour   = regexp.MustCompile(`\x1b\[[0-9;]*m`)
		title    = regexp.MustCompile(`^((error|warning)\[\w+\]: \w+|EvaluationError)$`)
		position = regexp.MustCompile(`^\s*-{2,3}> (?:File )?(.+?):(\d+)(?::\d+)?(?:: (.*))?$`)
		excerpt  = regexp.MustCompile(`^\s*\d+ \|`)
		margin   = regexp.MustCompile(`^\s*\|\s*\^*\s*`)
	)
	var problems []kclapi.Problem
	for line := range strings.Lines(colour.ReplaceAllString(report, "")) {
		line = strings.TrimRight(line, "\r\n")
		if at := position.FindStringSubmatch(line); at != nil {
			number, _ := strconv.Atoi(at[2])
			problems = append(problems, kclapi.Problem{File: at[1], Line: number, Message: at[3]})
			continue
		}
		// The suggestions are to run KCL's own tools.
		if title.MatchString(line) || excerpt.MatchString(line) || strings.HasPrefix(line, "suggestion: ") {
			continue
		}
		if line = strings.TrimSpace(margin.ReplaceAllString(line, "")); line == "" {
			continue
		}
		if len(problems) == 0 {
			problems = append(problems, kclapi.Problem{})
		}
		last := &problems[len(problems)-1]
		last.Message = strings.TrimSpace(last.Message + "\n" + line)
	}
	if len(problems) == 0 {
		return []kclapi.Problem{{Message: cmp.Or(strings.TrimSpace(report), "the engine failed, and gave no reason")}}
	}
	return firstFew(problems)
}

// firstFew leaves out repeats, and what the parser says of a line after it has lost its way there.
func firstFew(problems []kclapi.Problem) (kept []kclapi.Problem) {
	for _, p := range problems {
		repeats := func(earlier kclapi.Problem) bool {
			return earlier == p || earlier.File == p.File && earlier.Line == p.Line && strings.HasPrefix(p.Message, "expected one of")
		}
		if len(kept) < maxProblems && !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, p)
		}
	}
	return kept
}
