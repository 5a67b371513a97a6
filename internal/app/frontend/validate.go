package frontend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/app/findings"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/resource"
)

// The rules of a validation's findings.
const ruleSchema, ruleNoSchema = "schema", "no-schema"

// Validation says where schemas come from, and what may pass.
type Validation struct {
	// CRDs are files and folders, of which the last wins.
	CRDs        []string
	FromCluster bool
	Cluster     kube.Options
	schema.Leniency
}

// Validator holds resources to their schemas. It is safe for concurrent use.
type Validator struct {
	store   schema.Store
	lenient schema.Leniency
}

// NewValidator is given all the paths that the user has named, since one may have the CRDs of another.
func NewValidator(ctx context.Context, given Validation, named []string) (*Validator, error) {
	v := &Validator{lenient: given.Leniency}
	if err := xrender.AddCRDs(&v.store, given.CRDs); err != nil {
		return nil, err
	}
	v.store.FallBackOnFiles(func() []string { return filesAround(named) })
	if given.FromCluster {
		fetch, err := ClusterCRDs(ctx, given.Cluster)
		if err != nil {
			return nil, err
		}
		v.store.FetchWith(fetch)
	}
	return v, nil
}

// filesAround lists the files of each folder, and those beside each file. It leaves out links, which may lead anywhere.
func filesAround(named []string) (files []string) {
	listed := map[string]bool{}
	for _, path := range named {
		var found []string // A path's own validation tells of its errors.
		if !paths.IsFile(path) {
			found, _ = resource.ListFiles(path)
		} else if dir := filepath.Dir(path); !listed[dir] {
			found, _ = manifest.Files(dir, false, schema.Extensions...)
			listed[dir] = true
		}
		files = append(files, found...)
	}
	return slices.DeleteFunc(files, func(file string) bool {
		info, err := os.Lstat(file)
		return err != nil || !info.Mode().IsRegular()
	})
}

// Validated is what came of one path.
type Validated struct {
	Findings []findings.Finding
	// Checked counts the resources that had a schema.
	Checked int
}

// Path validates a file, or all below a folder. The error says in short why that failed, and the findings say where.
func (v *Validator) Path(ctx context.Context, notes Notes, path string) (Validated, error) {
	dir, name := path, func(inTree string) string { return filepath.Join(path, inTree) }
	if paths.IsFile(path) {
		dir, name = filepath.Dir(path), func(string) string { return path }
	}
	tree, err := resource.ReadTree(ctx, path)
	if errors.Is(err, fs.ErrNotExist) || ctx.Err() != nil {
		return Validated{}, err
	} else if err != nil {
		return Validated{Findings: findings.FromError(dir, err)}, errors.New("the resources cannot be read")
	}
	if len(tree.Resources)+len(tree.LeftAlone)+len(tree.Templates) == 0 {
		return Validated{}, fmt.Errorf("%s holds no YAML or JSON; the command that was to write it may have failed", path)
	}
	notes.Tree(tree)
	return v.Resources(ctx, notes, tree.Resources, name)
}

// Resources is [Validator.Path] for resources that have been read. name gives the user's name for one of their files.
func (v *Validator) Resources(ctx context.Context, notes Notes, resources []*resource.Resource, name func(string) string) (Validated, error) {
	verdict, err := v.store.With(resources).CheckResources(ctx, resources, v.lenient)
	if err != nil {
		return Validated{}, err
	}
	var secrets sensitive.Values
	if len(verdict.Findings) > 0 {
		secrets.AddResources(resources) // which the message of a CEL rule may quote
	}
	result := Validated{Checked: verdict.Checked}
	for _, f := range verdict.Findings {
		found := findings.Finding{
			Severity: findings.Error, Rule: ruleSchema, Message: secrets.Text(f.Message),
			File: name(f.File), Line: f.Line, Resource: f.Resource.String(), Field: f.Field,
		}
		if f.Warning {
			found.Severity = findings.Warning
		} else if f.NoSchema {
			found.Rule = ruleNoSchema
		}
		result.Findings = append(result.Findings, found)
	}
	var failures []string
	if verdict.Invalid > 0 {
		failures = append(failures, "a cluster would refuse "+english.Count(verdict.Invalid, "resource"))
	}
	if v.lenient.MissingSchemas {
		notes.Places("not checked, for want of a schema", verdict.Kinds)
	} else if verdict.Unchecked > 0 {
		failures = append(failures, "there is no schema for "+english.Count(verdict.Unchecked, "resource")+
			"; give --crds or --crds-from-cluster, or let that pass with --skip-kinds or --ignore-missing-schemas")
	}
	if len(failures) > 0 {
		return result, errors.New(strings.Join(failures, ", and "))
	}
	return result, nil
}
