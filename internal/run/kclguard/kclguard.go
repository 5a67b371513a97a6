// Package kclguard finds, in a KCL program's syntax, whatever would reach outside its own
// files. It stands in where the system cannot confine a worker, and elsewhere covers
// what Landlock lets through, such as asking whether a file exists.
//
// The syntax is enough because a module is no value in KCL: its functions are reached only as ALIAS.NAME.
package kclguard

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fnpipe/fnpipe/internal/run/kclapi"
)

// effect is what a function of KCL's own library does beyond computing.
type effect string

const (
	reads           effect = "reads a file"
	inspects        effect = "looks at a file"
	lists           effect = "lists files"
	writes          effect = "changes files"
	usesEnvironment effect = "reads the environment"
	usesNetwork     effect = "uses the network"
)

// effects must be brought up to date with the engine.
var effects = map[string]map[string]effect{
	"file": {
		"read": reads, "exists": inspects, "size": inspects, "abs": inspects, "glob": lists, "read_env": usesEnvironment,
		"write": writes, "append": writes, "mkdir": writes, "delete": writes, "cp": writes, "mv": writes,
	},
	"crypto": {"filesha256": reads, "filesha512": reads, "fileblake3": reads},
	"json":   {"dump_to_file": writes},
	"yaml":   {"dump_to_file": writes, "dump_all_to_file": writes},
	"net":    {"fqdn": usesNetwork},
}

// suspicious spares most packages the cost of being decoded.
var suspicious = []string{`"node":"file"`, `"node":"filesha`, `"node":"fileblake3"`, `_to_file"`, `"node":"fqdn"`, `"value":"env"`, `"value":"PATH"`}

// Check takes the engine's syntax tree of a program, and the files that went into it.
func Check(program kclapi.Program, access kclapi.Access, tree string, files []string) ([]kclapi.Problem, error) {
	g := guard{program: program, access: access}
	for _, file := range files {
		if isInline := program.Code != "" && file == kclapi.InlineFile; !isInline && !g.allows(file) {
			return []kclapi.Problem{{File: file, Message: "the program imports this file, which is outside its folder"}}, nil
		}
	}
	if len(program.Overrides) == 0 && !isSuspicious(tree) {
		return nil, nil
	}
	var parsed struct{ Pkgs map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(tree), &parsed); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Pkgs)) {
		isOverridden := len(program.Overrides) > 0
		if !isOverridden && !isSuspicious(string(parsed.Pkgs[name])) {
			continue
		}
		var modules any
		if err := json.Unmarshal(parsed.Pkgs[name], &modules); err != nil {
			return nil, err
		}
		g.checkPackage(modules)
	}
	g.checkOverrides()
	return g.problems, nil
}

func isSuspicious(tree string) bool {
	return slices.ContainsFunc(suspicious, func(text string) bool { return strings.Contains(tree, text) })
}

type guard struct {
	program  kclapi.Program
	access   kclapi.Access
	problems []kclapi.Problem
	// guarded has the effect of each ALIAS.NAME in the package that is being checked.
	guarded map[string]effect
	// inAnyPackage has the NAME of each of those, from every package.
	inAnyPackage []string
}

func (g *guard) checkPackage(modules any) {
	g.guarded = map[string]effect{}
	walk(modules, func(n node) bool {
		if n.text("type") == "Import" {
			for name, does := range effects[n.child("path").text("node")] {
				g.guarded[n.text("name")+"."+name] = does
				g.inAnyPackage = append(g.inAnyPackage, name)
			}
		}
		return true
	})
	walk(modules, g.visit)
}

func (g *guard) visit(n node) bool {
	if n.text("type") != "Call" {
		g.checkUse(n, nil)
		return true
	}
	callee, path := n.child("func").child("node"), n.firstArgument()
	if name := path.text("value"); callee.dottedName() == "option" && (name == "env" || name == "PATH") {
		g.refuse(callee, fmt.Sprintf("option(%q) %s", name, usesEnvironment))
	}
	if callee.dottedName() == "" {
		return true
	}
	g.checkUse(callee, path)
	walk([]any{n["args"], n["keywords"]}, g.visit)
	return false
}

// checkUse takes any node, and the first argument if that is being called.
func (g *guard) checkUse(identifier, argument node) {
	name := identifier.dottedName()
	does, isGuarded := g.guarded[name]
	if !isGuarded {
		return
	}
	alias, _, _ := strings.Cut(name, ".")
	path, isKnown := g.constant(argument, alias)
	switch {
	case does != reads && does != inspects && does != lists:
		g.refuse(identifier, fmt.Sprintf("%s %s", name, does))
	case isKnown && !g.allowsUse(path, does), len(g.access.Paths) == 0:
		g.refuse(identifier, fmt.Sprintf("%s %s outside the program's folder", name, does))
	case !isKnown && (does != reads || !g.access.Enforced):
		g.refuse(identifier, fmt.Sprintf("%s %s whose path is neither a string nor file.modpath() and a string", name, does))
	}
}

// checkOverrides covers the expressions that the engine adds after parsing.
func (g *guard) checkOverrides() {
	word := regexp.MustCompile(`\w+`)
	for _, override := range g.program.Overrides {
		words := word.FindAllString(override, -1)
		if i := slices.IndexFunc(words, func(w string) bool { return slices.Contains(g.inAnyPackage, w) }); i >= 0 {
			g.problems = append(g.problems, kclapi.Problem{Message: fmt.Sprintf("an override may not name %s, which reaches outside the program", words[i])})
		}
	}
}

func (g *guard) refuse(identifier node, what string) {
	at := identifier.items("names")[0]
	line, _ := at["line"].(float64)
	g.problems = append(g.problems, kclapi.Problem{File: at.text("filename"), Line: int(line), Message: what + ", which is not allowed"})
}

// constant works out a string. It takes modpath only under the alias of the
// call itself, since any other name might have been given a new meaning.
func (g *guard) constant(n node, alias string) (text string, isKnown bool) {
	var parts []node
	switch n.text("type") {
	case "StringLit":
		return n.text("value"), true
	case "Call":
		name := n.child("func").child("node").dottedName()
		return g.program.Dir, g.program.Dir != "" && (name == alias+".modpath" || name == alias+".workdir")
	case "Paren":
		parts = []node{n.child("expr")}
	case "JoinedString":
		parts = n.items("values")
	case "FormattedValue":
		if n["format_spec"] == nil {
			parts = []node{n.child("value")}
		}
	case "Binary":
		if n.text("op") == "Add" {
			parts = []node{n.child("left"), n.child("right")}
		}
	}
	for _, part := range parts {
		more, isKnown := g.constant(part.child("node"), alias)
		if !isKnown {
			return "", false
		}
		text += more
	}
	return text, len(parts) > 0
}

func (g *guard) allowsUse(path string, does effect) bool {
	// After a link, ".." does not lead where it seems to. To the engine, a pattern such as ".*" matches it too.
	for part := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if part == ".." || does == lists && strings.HasPrefix(part, ".") && strings.ContainsAny(part, "*?[") {
			return false
		}
	}
	if !filepath.IsAbs(path) {
		if !filepath.IsLocal(path) || g.program.Dir == "" {
			return false
		}
		path = filepath.Join(g.program.Dir, path)
	}
	if !g.allows(path) {
		return false
	}
	if does != lists {
		return true
	}
	matches, err := doublestar.FilepathGlob(path)
	return err == nil && !slices.ContainsFunc(matches, func(match string) bool { return !g.allows(match) })
}

// allows reports whether a path leads to one of the program's own or, if it does not exist, its folder does.
func (g *guard) allows(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return filepath.IsAbs(path) && filepath.Dir(path) != path && g.allows(filepath.Dir(path))
	}
	return slices.ContainsFunc(g.access.Paths, func(own string) bool {
		relative, err := filepath.Rel(own, resolved)
		return err == nil && filepath.IsLocal(relative)
	})
}
