package frontend

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/filetx"
	"github.com/fnpipe/fnpipe/internal/base/ignore"
	"github.com/fnpipe/fnpipe/internal/base/watch"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/project"
)

// Watched is a package, and whatever else its render depends on.
type Watched struct {
	dir string
	// others are files, and folders of which every file counts.
	others []string
	// projects are the folders of functions, which are not looked at without allowExec.
	projects  []string
	allowExec bool
	trigger   watch.Trigger
}

// Watch starts with a package's own files, the locks above it, and the FunctionConfigs that were given.
func (o *Options) Watch(dir string) *Watched {
	w := &Watched{dir: dir, allowExec: o.AllowExec}
	w.Add(o.Configs...)
	for _, above := range enclosing(dir) {
		w.Add(filepath.Join(above, v1alpha1.LockFileName))
	}
	return w
}

// Add adds files, or folders with all that is in them.
func (w *Watched) Add(paths ...string) {
	for _, name := range paths {
		if !slices.Contains(w.others, name) {
			w.others = append(w.others, name)
		}
	}
}

// FollowFolders adds the projects that steps name. It comes before the plan, which a project's
// own fault may fail, and before the build, during which an edit may be saved.
func (w *Watched) FollowFolders(steps []plan.Step) {
	for _, step := range steps {
		if dir := step.Function.Folder; w.allowExec && dir != "" && !slices.Contains(w.projects, dir) {
			w.projects = append(w.projects, dir)
			w.trigger.Add(projectKey+dir, project.Fingerprint(dir))
		}
	}
}

// projectKey keeps a project apart from a folder of others.
const projectKey = "\x00"

// Follow adds what a plan's functions are made from.
func (w *Watched) Follow(choices []plan.Choice) {
	for _, choice := range choices {
		if choice.Offer != nil && choice.Step.Function.Exec != "" {
			w.Add(choice.Offer.Origin)
		}
	}
}

// Due looks at the files, and reports whether to render. It does so the first time.
func (w *Watched) Due() bool {
	now := map[string]string{"": watch.Fingerprint(filesBelow(w.dir, isReadByRender))}
	for _, name := range w.others {
		now[name] = watch.Fingerprint(filesBelow(name, func(string) bool { return true }))
	}
	for _, dir := range w.projects {
		now[projectKey+dir] = project.Fingerprint(dir)
	}
	return w.trigger.Due(now)
}

// Changing reports whether the last look saw a change that has yet to stand.
func (w *Watched) Changing() bool { return w.trigger.Changing() }

// isReadByRender leaves out the rest, or a log that is kept in the package would set off one render after another.
func isReadByRender(name string) bool {
	return slices.Contains([]string{kpt.FileName, ".krmignore", v1alpha1.LockFileName, "kcl.mod"}, name) ||
		slices.Contains([]string{".yaml", ".yml", ".json", ".star", ".k"}, strings.ToLower(filepath.Ext(name)))
}

// unwatched has no pattern for a build's output, since a package may have a folder of any name.
var unwatched = sync.OnceValues(func() (ignore.Rules, error) {
	return ignore.Parse(watch.Unwatched + "!/target/\n.git/\n" + filetx.StagingDir + "*/\n")
})

func filesBelow(root string, counts func(base string) bool) (files []string, _ error) {
	rules, err := unwatched()
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read is for the render to tell of
		case entry.IsDir() && name != root && rules.Ignores(entry.Name(), true):
			return fs.SkipDir
		case !entry.IsDir() && counts(entry.Name()) && !rules.Ignores(entry.Name(), false):
			files = append(files, name)
		}
		return nil
	})
	return files, err
}
