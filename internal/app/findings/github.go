package findings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/base/paths"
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
	return repository{cmp.Or(paths.Nearest(working, ".git"), working), working}
}

// name returns an absolute path for a file that is outside.
func (r repository) name(file string) string {
	file = paths.From(r.working, file)
	if relative, inside := paths.Below(r.top, file); inside {
		return relative
	}
	return file
}
