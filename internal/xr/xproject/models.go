package xproject

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/resource"
)

// modelsUse says how source in one language gets at the models that a project's tool generates.
type modelsUse struct {
	// manifest is the file in which location finds their folder. Without one, that is "model".
	manifest string
	location *regexp.Regexp
	// resolved says that a folder in the manifest must exist even if nothing imports from it.
	resolved bool
	// imports finds a use of them in the files with the extension.
	extension string
	imports   *regexp.Regexp
}

var modelsUses = sync.OnceValue(func() map[Language]modelsUse {
	return map[Language]modelsUse{
		KCL: {
			manifest: "kcl.mod", location: regexp.MustCompile(`(?m)^\s*models\s*=\s*\{[^}]*\bpath\s*=\s*["']([^"']+)`), resolved: true,
			extension: ".k", imports: regexp.MustCompile(`(?m)^import\s+models\b`),
		},
		Go: {
			manifest: "go.mod", location: regexp.MustCompile(`(?m)^[^/\n]*\bdev\.(?:crossplane|upbound)\.io/models\b.*=>\s*(\.\S+)`),
			extension: ".go", imports: regexp.MustCompile(`"dev\.(crossplane|upbound)\.io/models\b`),
		},
		Python: {
			manifest: "pyproject.toml", location: regexp.MustCompile(`(?m)^[^#\n]*crossplane-models\s*@\s*file:(\.[^"']+)`), resolved: true,
			extension: ".py", imports: regexp.MustCompile(`(?m)^\s*(from|import)\s+models\b`),
		},
		PythonScript: {extension: ".py", imports: regexp.MustCompile(`(?m)^\s*from\s+\.model\b`)},
	}
})

// ModelsFolder returns where a function expects the models, or "".
func ModelsFolder(dir string, written Language) string {
	use := modelsUses()[written]
	if use.manifest == "" {
		return filepath.Join(dir, "model")
	}
	if found := use.location.FindStringSubmatch(textOf(filepath.Join(dir, use.manifest))); found != nil {
		return filepath.Join(dir, found[1])
	}
	return ""
}

// checkModels names the command that makes the models, if a function needs them and they are absent.
// They are seldom committed.
func (p *Project) checkModels(dir string, written Language) error {
	use, hasModels := modelsUses()[written]
	folder := ModelsFolder(dir, written)
	if !hasModels || paths.Exists(folder) || folder == "" && (written != KCL || hasOtherModels(dir)) {
		return nil
	}
	user, err := use.importer(dir)
	if user == "" && folder != "" && use.resolved {
		user = filepath.Join(dir, use.manifest)
	}
	if user == "" {
		return err
	}
	return fmt.Errorf("%s needs the generated models, which are absent; run %q in %s to make them", user, p.flavour.generate, p.place())
}

// hasOtherModels reports whether KCL's "models" may be a package of the function's own, or one from a registry.
func hasOtherModels(dir string) bool {
	return paths.Exists(filepath.Join(dir, "models")) || paths.Exists(filepath.Join(dir, "models.k")) || strings.Contains(textOf(filepath.Join(dir, "kcl.mod")), "models")
}

// importer returns the position of the first import of the models, or "".
func (use modelsUse) importer(dir string) (string, error) {
	files, err := SourceFiles(dir)
	for _, name := range files {
		if filepath.Ext(name) != use.extension {
			continue
		}
		text := textOf(filepath.Join(dir, name))
		if at := use.imports.FindStringIndex(text); at != nil {
			return fmt.Sprintf("%s:%d", filepath.Join(dir, name), 1+strings.Count(text[:at[1]], "\n")), nil
		}
	}
	return "", err
}

func (p *Project) place() string {
	if p.Dir == "." {
		return "this folder"
	}
	return p.Dir
}

// textOf leaves a file that cannot be read for the language's own tools to report.
func textOf(file string) string {
	if limit.Regular(file) != nil {
		return ""
	}
	text, _ := resource.ReadText(file)
	return text
}
