package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"strings"

	"kcl-lang.io/lib/go/api"

	"github.com/fnpipe/fnpipe/internal/run/kclapi"
	"github.com/fnpipe/fnpipe/internal/run/kclguard"
)

// maxLog is how many bytes are kept of what a program prints.
const maxLog = 1 << 20

func (e *engine) answer(message []byte) []byte {
	rsp, err := e.serve(message)
	if err != nil {
		rsp.Problems = problemsOf(err.Error())
	}
	encoded, _ := json.Marshal(rsp) // strings and numbers cannot fail
	return encoded
}

func (e *engine) serve(message []byte) (rsp kclapi.Response, err error) {
	var req kclapi.Request
	if err := json.Unmarshal(message, &req); err != nil {
		return rsp, err
	}
	if err := os.Chdir(cmp.Or(req.Program.Dir, e.emptyDir)); err != nil {
		return rsp, err
	}
	args := argsOf(req)
	if req.Check != nil {
		var parsed api.ParseProgramResult
		err = e.call("ParseProgram", &api.ParseProgramArgs{Paths: args.KFilenameList, Sources: args.KCodeList, ExternalPkgs: args.ExternalPkgs}, &parsed)
		if err == nil {
			rsp.Problems, err = kclguard.Check(req.Program, *req.Check, parsed.AstJson, parsed.Paths)
		}
		return rsp, err
	}
	var result api.ExecProgramResult
	if err = e.call("ExecProgram", args, &result); err == nil && result.ErrMessage != "" {
		err = errors.New(result.ErrMessage)
	}
	rsp.YAML, rsp.Log = result.YamlResult, result.LogMessage
	if len(rsp.Log) > maxLog {
		rsp.Log = rsp.Log[:maxLog] + "\n(further output is left out)\n"
	}
	return rsp, err
}

// argsOf never sets Debug, with which the engine writes overrides into the source files.
func argsOf(req kclapi.Request) *api.ExecProgramArgs {
	p := req.Program
	args := &api.ExecProgramArgs{
		WorkDir: p.Dir, KFilenameList: p.Files, Overrides: p.Overrides, PathSelector: p.Selectors,
		SortKeys: p.SortKeys, ShowHidden: p.ShowHidden, DisableNone: p.DisableNone,
		StrictRangeCheck: p.StrictRangeCheck, IncludeSchemaTypePath: p.SchemaTypePath,
	}
	if p.Code != "" {
		args.KFilenameList, args.KCodeList = []string{kclapi.InlineFile}, []string{p.Code}
	}
	for name, dir := range p.Packages {
		args.ExternalPkgs = append(args.ExternalPkgs, &api.ExternalPkg{PkgName: name, PkgPath: dir})
	}
	for _, argument := range p.Arguments {
		if name, value, ok := strings.Cut(argument, "="); ok {
			args.Args = append(args.Args, &api.Argument{Name: name, Value: value})
		}
	}
	for name, value := range req.Options {
		args.Args = append(args.Args, &api.Argument{Name: name, Value: string(value)})
	}
	return args
}
