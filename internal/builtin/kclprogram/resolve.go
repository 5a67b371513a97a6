package kclprogram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/image/module"
)

// resolver loads a program once.
type resolver struct {
	spec Spec
	host builtin.Host
	// explicit is set if the user has asked for the modules themselves.
	explicit bool

	*loaded
	fetched []module.Fetched
	// visited has the folders whose dependencies have been added.
	visited map[string]bool
}

func (r *resolver) resolve(ctx context.Context, origin *function.Origin) (*loaded, error) {
	engine, err := findEngine()
	if err != nil {
		return nil, err
	}
	engine.Memory = r.host.Memory
	own := tree{origin: origin}
	r.loaded, r.visited = &loaded{worker: engine, origin: origin, trees: []tree{own}}, map[string]bool{}
	r.Packages = map[string]string{}
	if err := r.addInputDependencies(ctx, own); err != nil {
		return nil, err
	}
	if err := r.addSource(ctx, own); err != nil {
		return nil, err
	}
	config := r.spec.Config
	r.apply(options{
		Arguments: config.Arguments, Overrides: config.Overrides, Selectors: config.PathSelectors,
		SortKeys: config.SortKeys, ShowHidden: config.ShowHidden, DisableNone: config.DisableNone, StrictRangeCheck: config.StrictRangeCheck,
	})
	r.mayAskForList = r.Code == "" || len(r.Packages)+len(r.Overrides) > 0 || !asksOnlyForParams(r.Code)
	return r.loaded, nil
}

func (r *resolver) addSource(ctx context.Context, own tree) error {
	source := r.spec.Source
	switch {
	case IsInline(source):
		r.Code = source
		_, err := r.addSettings(own, "", r.spec.Config.Settings)
		return cmp.Or(limit.Source(source), err)
	case source == "" && (r.origin == nil || r.origin.Program == ""):
		return errors.New("spec.source is required")
	case source == "":
		program, err := filepath.Abs(r.origin.Program)
		if err == nil {
			program, err = own.find("", program)
		}
		if err != nil {
			return fmt.Errorf("the function's source %w", err)
		}
		return r.addPackage(ctx, own, program)
	}
	t, path, err := r.findSource(ctx, own, source)
	if err != nil {
		return fmt.Errorf("%s: %w", r.origin.Position(1, "spec", "source"), err)
	}
	return r.addPackage(ctx, t, path)
}

func (r *resolver) findSource(ctx context.Context, own tree, source string) (t tree, path string, err error) {
	if isPath(source) {
		path, err = own.find("", source)
		return own, path, err
	}
	at, err := parseRemote(source, r.spec.Credentials)
	if err != nil {
		return t, "", err
	}
	return r.fetch(ctx, at)
}

// fetch returns a module's tree, and the place in it that is meant.
func (r *resolver) fetch(ctx context.Context, at remote) (t tree, path string, err error) {
	i := slices.IndexFunc(r.fetched, func(f module.Fetched) bool { return f.Address == at.Address })
	if i < 0 {
		fetched, err := r.get(ctx, at)
		if err != nil {
			return t, "", err
		}
		i, r.fetched = len(r.fetched), append(r.fetched, fetched)
	}
	t = tree{origin: &function.Origin{Dir: r.fetched[i].Dir, Root: r.fetched[i].Dir}, module: at.String()}
	r.trees = slices.Insert(r.trees, 0, t) // the cache may lie inside the user's folder
	if path, err = t.find("", cmp.Or(at.path, ".")); err == nil && at.pkg != "" {
		path, err = t.findPackage(path, at.pkg)
	}
	if err != nil {
		return t, "", fmt.Errorf("in %s, %w", at.Address, err)
	}
	return t, path, nil
}

func (r *resolver) get(ctx context.Context, at remote) (fetched module.Fetched, err error) {
	switch {
	case r.host.Modules == nil:
		return fetched, fmt.Errorf("cannot get %s: this program fetches no modules", at.Address)
	case len(r.fetched) >= maxModules:
		return fetched, fmt.Errorf("the program needs more than %d modules", maxModules)
	}
	req := module.Request{Address: at.Address, Login: at.login, Explicit: r.explicit, Refresh: r.host.Refresh}
	var version string
	if r.host.Pin != nil {
		if version, req.Digest, err = r.host.Pin(at.Address); err != nil {
			return fetched, err
		}
	}
	fetched, err = r.host.Modules.Fetch(ctx, req)
	if req.Digest != "" {
		fetched.Version = version
	}
	return fetched, err
}

// addPackage makes a file or folder the main package.
func (r *resolver) addPackage(ctx context.Context, t tree, path string) (err error) {
	r.Dir = path
	if !isDir(path) {
		r.Dir = filepath.Dir(path)
	}
	r.Dir = t.moduleDir(r.Dir)
	if r.worker.Read, err = t.withLinks(r.worker.Read, r.Dir); err != nil {
		return err
	}
	mod, err := t.readMod(r.Dir)
	if err != nil {
		return err
	}
	r.visited[r.Dir] = true
	if err := r.addDependencies(ctx, t, r.Dir, mod); err != nil {
		return err
	}
	entries, err := r.addOptions(t, mod, path == r.Dir)
	if err != nil {
		return err
	}
	if path != r.Dir || len(entries) == 0 {
		r.Files, err = t.sourcesAt(path)
		return err
	}
	for _, entry := range entries {
		if err := r.addEntry(entry); err != nil {
			return err
		}
	}
	return nil
}

// addOptions applies a module's profile and then its settings. It returns the entries of the last that has any.
func (r *resolver) addOptions(t tree, mod *modManifest, isWholeModule bool) (entries []entry, err error) {
	r.apply(mod.Profile.options)
	var settings []string
	for _, name := range mod.Profile.Entries {
		if filepath.Ext(name) == ".yaml" {
			settings = append(settings, name)
		} else {
			entries = append(entries, entry{tree: t, dir: r.Dir, path: name, namedIn: mod.name})
		}
	}
	more, err := r.addSettings(t, r.Dir, settings)
	if err != nil {
		return nil, err
	}
	var preferred []entry
	if _, absent := t.find(r.Dir, settingsFile); len(r.spec.Config.Settings) > 0 {
		preferred, err = r.addSettings(tree{origin: r.origin}, "", r.spec.Config.Settings)
	} else if isWholeModule && !errors.Is(absent, fs.ErrNotExist) {
		preferred, err = r.addSettings(t, r.Dir, []string{settingsFile})
	}
	if len(preferred) > 0 {
		return preferred, err
	}
	return append(entries, more...), err
}

// entry names files of the main package.
type entry struct {
	tree               tree
	dir, path, namedIn string
}

func (r *resolver) addEntry(e entry) error {
	if rest, fromModule := strings.CutPrefix(e.path, "${KCL_MOD}"); fromModule {
		e.dir, e.path = r.Dir, "."+rest
	} else if name, rest, inDependency := strings.Cut(e.path, ":KCL_MOD}"); inDependency {
		r.Files = append(r.Files, importName(name)+":KCL_MOD}"+rest) // the engine knows where that is
		return nil
	}
	paths := []string{e.path}
	if matches, _ := filepath.Glob(filepath.Join(e.dir, e.path)); len(matches) > 0 && strings.ContainsAny(e.path, "*?[") {
		paths = slices.DeleteFunc(matches, func(match string) bool { return !e.tree.holds(match) })
	}
	for _, path := range paths {
		var files []string
		found, err := e.tree.find(e.dir, path)
		if err == nil {
			files, err = e.tree.sourcesAt(found)
		}
		if err == nil {
			r.worker.Read, err = e.tree.withLinks(r.worker.Read, found)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.namedIn, err)
		}
		r.Files = append(r.Files, files...)
	}
	return nil
}
