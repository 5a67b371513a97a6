package xrender

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
)

var traceFileName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d\d-.*\.\d\.(request\.yaml|response\.yaml|output\.txt)$`)
})

// writeTrace puts an XR's calls in a folder of its own, in place of those of an earlier run.
func (r *renderer) writeTrace(id object.Identity, calls []compose.Call) error {
	r.tracing.Lock() // Two given XRs may have one identity.
	defer r.tracing.Unlock()
	dir := filepath.Join(r.options.TraceDir, fileName(id.Kind+"."+id.Group()), fileName(strings.TrimPrefix(id.Namespace+"_"+id.Name, "_")))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	earlier, err := os.ReadDir(dir)
	for _, entry := range earlier {
		if traceFileName().MatchString(entry.Name()) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	for _, c := range calls {
		for suffix, text := range map[string]string{"request.yaml": c.Request, "response.yaml": c.Response, "output.txt": c.Output} {
			if name := fmt.Sprintf("%02d-%.100s.%d.%s", c.Number, fileName(c.Step), c.Round, suffix); text != "" && err == nil {
				err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
			}
		}
	}
	return err
}

// fileName makes one element of a path of any text.
func fileName(text string) string {
	name := url.QueryEscape(text)
	if strings.HasPrefix(name, ".") {
		return "%2E" + name[1:]
	}
	return name
}
