package applyreplacements

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
)

const (
	configKind  = "ApplyReplacements"
	defaultPath = "metadata.name"
	wrongKey    = "a misspelt path key, in place of which " + defaultPath + " would be used"
)

type replacement struct {
	Source      *source  `json:"source"`
	SourceValue *string  `json:"sourceValue"`
	Targets     []target `json:"targets"`
}

type source struct {
	identity
	FieldPath string  `json:"fieldPath"`
	Options   options `json:"options"`
	// Misspelt is read only to be refused.
	Misspelt any `json:"fieldPaths"`

	path path
}

type target struct {
	Select     *selector  `json:"select"`
	Reject     []selector `json:"reject"`
	FieldPaths []string   `json:"fieldPaths"`
	Options    options    `json:"options"`
	// Misspelt is read only to be refused.
	Misspelt any `json:"fieldPath"`

	paths []path
}

type options struct {
	Delimiter string `json:"delimiter"`
	Index     int    `json:"index"`
	Create    bool   `json:"create"`
}

type path struct {
	dotpath.Path
	text string
}

func parsePath(text string, dialect dotpath.Dialect) (path, error) {
	parts := dotpath.Split(text)
	if len(parts) == 0 {
		return path{}, fmt.Errorf("field path %q names no field", text)
	}
	parsed, err := dotpath.Parse(parts, dialect)
	if err != nil {
		return path{}, fmt.Errorf("field path %q: %w", text, err)
	}
	return path{parsed.IntoText(), text}, nil
}

func (a applyReplacements) readConfig(r *resource.Resource) ([]replacement, error) {
	if !krm.IsConfig(r, configKind) {
		return nil, fmt.Errorf("the function needs a configPath that names a %s %s", krm.ConfigAPIVersion, configKind)
	}
	var config struct {
		Replacements []replacement `json:"replacements"`
	}
	if err := krm.DecodeJSON(r.Root, &config); err != nil {
		return nil, err
	}
	for i := range config.Replacements {
		if err := a.prepare(&config.Replacements[i]); err != nil {
			return nil, fmt.Errorf("replacements[%d]: %w", i, err)
		}
	}
	return config.Replacements, nil
}

func (a applyReplacements) prepare(r *replacement) (err error) {
	switch {
	case r.Source == nil && r.SourceValue != nil && !a.kustomize5:
		return errors.New("this release has no sourceValue; use v0.1.5")
	case r.Source != nil && r.SourceValue != nil && a.kustomize5:
		return errors.New("give source or sourceValue, but not both")
	case r.Source == nil && r.SourceValue == nil, r.Targets == nil:
		return errors.New("needs a source and targets")
	case r.Source != nil && r.Source.FieldPath == "" && r.Source.Misspelt != nil:
		return krm.Refusal(wrongKey, errors.New("source: write fieldPath, with one path, in place of fieldPaths"))
	case r.Source != nil:
		if r.Source.path, err = parsePath(cmp.Or(r.Source.FieldPath, defaultPath), dotpath.Single); err != nil {
			return fmt.Errorf("source: %w", err)
		}
	}
	for i := range r.Targets {
		if err := a.prepareTarget(&r.Targets[i]); err != nil {
			return fmt.Errorf("targets[%d]: %w", i, err)
		}
	}
	return nil
}

func (a applyReplacements) prepareTarget(t *target) error {
	if t.Select == nil {
		return errors.New("needs a select")
	}
	if len(t.FieldPaths) == 0 && t.Misspelt != nil {
		return krm.Refusal(wrongKey, errors.New("write fieldPaths, with a list, in place of fieldPath"))
	}
	err := t.Select.prepare()
	for i := range t.Reject {
		err = cmp.Or(err, t.Reject[i].prepare())
	}
	if len(t.FieldPaths) == 0 {
		t.FieldPaths = []string{defaultPath}
	}
	dialect := dotpath.Single
	if a.kustomize5 {
		dialect = dotpath.Multiple
	}
	for _, text := range t.FieldPaths {
		parsed, pathErr := parsePath(text, dialect)
		t.paths, err = append(t.paths, parsed), cmp.Or(err, pathErr)
	}
	return krm.Refusal(krm.MalformedPath, err)
}
