package install

import (
	"fmt"
	"os"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/project"
)

// Outdated returns a warning if a function was installed from a folder that has since changed,
// and otherwise "". The copy needs nothing of its folder, so one that is gone has not changed.
func Outdated(f v1alpha1.InstalledFunction) string {
	if f.Verification != v1alpha1.LocalSource || !paths.Exists(f.Source) {
		return ""
	}
	if digest, err := folderDigest(f.Source); err == nil && digest == f.Digests[executor.ModuleDigest] {
		return ""
	}
	return fmt.Sprintf(`%s %s is an old copy: %s has changed since it was installed; run "fnpipe install %[3]s", or name the folder in the step`, f.ID, f.Version, f.Source)
}

// folderDigest returns what installing a folder would record. It runs no tool.
func folderDigest(dir string) (string, error) {
	if !IsProject(dir) {
		if module := paths.Nearest(dir, "go.mod"); module != "" {
			return hashModule(module)
		}
		return "", os.ErrNotExist
	}
	p := projectSource{&project.Project{Dir: dir}}
	all, err := p.Files()
	if err != nil {
		return "", err
	}
	files, err := p.ownFiles(all)
	if err != nil {
		return "", err
	}
	return p.digest(files)
}
