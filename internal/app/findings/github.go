package findings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/base/filelock"
	"github.com/fnpipe/fnpipe/internal/base/ignore"
)

// Annotations returns a workflow command of GitHub Actions for each error and warning.
func (r Report) Annotations() (lines []string) {
	escapes := []string{"%", "%25", "\n", "%0A"}
	message := strings.NewReplacer(escapes...)
	property := strings.NewReplacer(append(escapes, ":", "%3A", ",", "%2C")...)
	repo := workingRepository()
	for _, p := range r.Packages {
		for _, f := range p.Findings {
			if f.Severity == Info {
				continue
			}
			properties := "title=" + property.Replace(filepath.ToSlash(p.Path)+": "+cmp.Or(f.Step, f.Rule))
			if f.File != "" {
				properties += ",file=" + property.Replace(filepath.ToSlash(repo.name(f.File)))
			}
			if f.File != "" && f.Line > 0 {
				properties += fmt.Sprintf(",line=%d", f.Line)
			}
			// Plain also takes out a carriage return, which would end the command.
			lines = append(lines, console.Plain(fmt.Sprintf("::%s %s::%s", f.Severity, properties, message.Replace(f.text()))))
		}
	}
	return lines
}

// repository names files as a code host does: from the top of the working tree, wherever the command ran.
type repository struct{ top, working string }

func workingRepository() repository {
	working, _ := os.Getwd() // without it, names stay as they are
	above := filelock.Upwards(working)
	return repository{above[max(slices.IndexFunc(above, ignore.IsRepository), 0)], working}
}

// name returns an absolute path for a file that is outside.
func (r repository) name(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(r.working, file)
	}
	if relative, err := filepath.Rel(r.top, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}
