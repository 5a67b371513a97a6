// Package kclprogram finds a KCL program's files and dependencies, and runs it in a
// confined worker. It is what the builtins for Compositions and for Kptfiles share.
package kclprogram

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/run/kclapi"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Spec is what the specs of a KCLInput and a KCLRun have in common.
type Spec struct {
	Source       string      `json:"source"`
	Dependencies string      `json:"dependencies"`
	Config       Config      `json:"config"`
	Credentials  Credentials `json:"credentials"`
}

// Config has the compiler's options. Vendor and Debug change no result.
type Config struct {
	Arguments        []string `json:"arguments"`
	Settings         []string `json:"settings"`
	Overrides        []string `json:"overrides"`
	PathSelectors    []string `json:"pathSelectors"`
	Vendor           bool     `json:"vendor"`
	SortKeys         bool     `json:"sortKeys"`
	ShowHidden       bool     `json:"showHidden"`
	DisableNone      bool     `json:"disableNone"`
	Debug            bool     `json:"debug"`
	StrictRangeCheck bool     `json:"strictRangeCheck"`
}

// Credentials log in to the registry at URL, or to the git host that a source names by its domain.
type Credentials struct {
	URL      string `json:"url"`
	Username string `json:"username"`
	Password string `json:"password"`
}

// How long a server goes on with the outcome of loading a program.
const (
	loadedLifetime = time.Minute
	failedLifetime = 5 * time.Second
)

// Program is loaded when it is first run. It is safe for concurrent use.
type Program struct {
	spec Spec
	host builtin.Host
	// last always has one item, and whoever takes that may load.
	last chan attempt
}

type attempt struct {
	credentials Credentials
	origin      *function.Origin
	expires     time.Time
	loaded      *loaded
	err         error
}

// New does no work.
func New(spec Spec, host builtin.Host) *Program {
	p := &Program{spec: spec, host: host, last: make(chan attempt, 1)}
	p.last <- attempt{}
	return p
}

// Input is what one run is given. Its values are encoded as JSON.
type Input struct {
	Credentials   Credentials
	Params, Items any
	// ResourceList is called only if the program may ask for it.
	ResourceList func() any
}

// Output is what a run gave. After a failure only Log is set.
type Output struct {
	Items []*yamltree.Node
	// Whole is set if the program has no items, so that its whole output is the one item.
	Whole bool
	// Last is the last document that the engine wrote, or nil.
	Last *yamltree.Node
	// Log is what it printed.
	Log string
}

// Run runs the program. Its errors name the files and lines of the context's [function.Origin].
func (p *Program) Run(ctx context.Context, in Input) (Output, error) {
	l, err := p.load(ctx, in.Credentials)
	if err != nil {
		return Output{}, err
	}
	values := map[string]any{"params": in.Params, "items": in.Items, "env": struct{}{}, "PATH": ""}
	if l.mayAskForList {
		values["resource_list"] = in.ResourceList()
	}
	options := make(map[string]json.RawMessage, len(values))
	for name, value := range values {
		if options[name], err = json.Marshal(value); err != nil {
			return Output{}, err
		}
	}
	rsp, err := l.ask(ctx, kclapi.Request{Program: l.Program, Options: options})
	if err != nil {
		return Output{Log: rsp.Log}, err
	}
	return outputOf(rsp)
}

func (p *Program) load(ctx context.Context, credentials Credentials) (*loaded, error) {
	var a attempt
	select {
	case a = <-p.last:
		defer func() { p.last <- a }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	origin := function.OriginOf(ctx)
	if a.credentials == credentials && a.origin == origin && time.Now().Before(a.expires) {
		return a.loaded, a.err
	}
	spec := p.spec
	spec.Credentials = credentials
	l, err := (&resolver{spec: spec, host: p.host}).resolve(ctx, origin)
	if err == nil {
		err = l.check(ctx)
	}
	a = attempt{credentials: credentials, origin: origin, loaded: l, err: err}
	if err == nil {
		a.expires = time.Now().Add(loadedLifetime)
	} else if ctx.Err() == nil {
		a.expires = time.Now().Add(failedLifetime)
	}
	return l, err
}

// Fetch gets the modules of a step's input, at the user's own request, and runs nothing.
func Fetch(ctx context.Context, host builtin.Host, origin *function.Origin) ([]module.Fetched, error) {
	if origin == nil {
		return nil, nil
	}
	r := &resolver{host: host, explicit: true}
	if spec := origin.Input.Get("spec"); spec != nil {
		if err := spec.Decode(&r.spec); err != nil {
			return nil, err
		}
	}
	_, err := r.resolve(ctx, origin)
	return r.fetched, err
}

// asksOnlyForParams reports whether code cannot name the resource list, which repeats all the other options.
func asksOnlyForParams(code string) bool {
	return strings.Count(code, "option") == len(regexp.MustCompile(`option\(("params"|'params'|"items"|'items')\)`).FindAllStringIndex(code, -1))
}
