package starlark

import (
	"crypto/md5"  //nolint:gosec // scripts ask for it by name
	"crypto/sha1" //nolint:gosec // scripts ask for it by name
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strings"

	starmath "go.starlark.net/lib/math"
	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
)

func (in interpreter) load(_ *starlark.Thread, file string) (starlark.StringDict, error) {
	var m *starlarkstruct.Module
	switch file {
	case "krmfn.star":
		if !in.release.AtLeast("v0.4.1") {
			return nil, fmt.Errorf("starlark %s does not have it; use v0.4.3 or later", in.release)
		}
		m = krmfnModule(in.release.AtLeast("v0.5.5"))
	case "encoding/base64.star":
		m = module("base64", functions{"encode": encodeBase64, "decode": decodeBase64})
	case "encoding/csv.star":
		m = module("csv", functions{"read_all": readCSV, "write_all": writeCSV})
	case "encoding/json.star":
		m = jsonModule()
	case "encoding/yaml.star":
		m = module("yaml", functions{"loads": loadYAML, "dumps": dumpYAML})
	case "hash.star":
		m = module("hash", functions{"md5": digest(md5.New), "sha1": digest(sha1.New), "sha256": digest(sha256.New)})
	case "math.star":
		m = starmath.Module
	case "re.star":
		m = reModule()
	case "time.star":
		m = startime.Module
	case "bsoup.star", "geo.star", "html.star", "http.star", "xlsx.star", "zipfile.star":
		return nil, krm.Refusal("a module that is not built in", errors.New("the module is not built in; "+useImage))
	default:
		return nil, errors.New("there is no such module")
	}
	return starlark.StringDict{m.Name: m}, nil
}

// call is one call of a module's function.
type call struct {
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

// unpack takes names and pointers in turn, as [starlark.UnpackArgs] does.
func (c call) unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.name, c.args, c.kwargs, pairs...)
}

type moduleFunc func(call) (starlark.Value, error)

type functions map[string]moduleFunc

func (f moduleFunc) builtin(name string) *starlark.Builtin {
	return starlark.NewBuiltin(name,
		func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			return f(call{name, args, kwargs})
		})
}

func module(name string, members functions) *starlarkstruct.Module {
	m := &starlarkstruct.Module{Name: name, Members: starlark.StringDict{}}
	for member, f := range members {
		m.Members[member] = f.builtin(name + "." + member)
	}
	return m
}

func digest(newHash func() hash.Hash) moduleFunc {
	return func(c call) (starlark.Value, error) {
		var text string
		if err := c.unpack("string", &text); err != nil {
			return nil, err
		}
		h := newHash()
		h.Write([]byte(text))
		return starlark.String(hex.EncodeToString(h.Sum(nil))), nil
	}
}

// krmfnModule's match_gvk compares apiVersions whole, or else by group and version.
func krmfnModule(byParts bool) *starlarkstruct.Module {
	return module("krmfn", functions{
		"match_name":      matchMetadata("name"),
		"match_namespace": matchMetadata("namespace"),
		"match_gvk": func(c call) (starlark.Value, error) {
			var object *starlark.Dict
			var apiVersion, kind string
			if err := c.unpack("resource", &object, "apiVersion", &apiVersion, "kind", &kind); err != nil {
				return nil, err
			}
			hasVersion, hasKind := stringAt(object, "apiVersion"), stringAt(object, "kind")
			if byParts {
				if strings.Count(apiVersion, "/") > 1 {
					return nil, fmt.Errorf("%s: %q is no apiVersion", c.name, apiVersion)
				}
				return starlark.Bool(parseType(apiVersion, kind).Overlaps(parseType(hasVersion, hasKind))), nil
			}
			sameVersion, sameKind := apiVersion == hasVersion, kind == hasKind
			return starlark.Bool(sameVersion && (sameKind || kind == "") || sameKind && apiVersion == ""), nil
		},
	})
}

func parseType(apiVersion, kind string) krm.Type {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return krm.Type{Group: group, Version: version, Kind: kind}
	}
	return krm.Type{Version: apiVersion, Kind: kind}
}

func matchMetadata(key string) moduleFunc {
	return func(c call) (starlark.Value, error) {
		var object *starlark.Dict
		var want string
		if err := c.unpack("resource", &object, key, &want); err != nil {
			return nil, err
		}
		return starlark.Bool(stringAt(object, "metadata", key) == want), nil
	}
}

// stringAt follows keys through dicts, and returns "" if they lead to no string.
func stringAt(value starlark.Value, keys ...string) string {
	for _, key := range keys {
		dict, ok := value.(*starlark.Dict)
		if !ok {
			return ""
		}
		value, _, _ = dict.Get(starlark.String(key))
	}
	text, _ := starlark.AsString(value)
	return text
}
