// Package krmtest runs tables of cases against a KRM builtin.
//
// If FNPIPE_TEST_CATALOG names a folder of the catalog's own programs, each as
// krm-ID-RELEASE, every case that is no exception is checked against them too.
package krmtest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Case is one call of a function.
type Case struct {
	Name string
	// Since and Before limit the case to some releases.
	Since, Before builtin.Release
	Config        string
	// File is a YAML file as it is before and after the call. A line that starts
	// with "<" is there only before, and one that starts with ">" only after.
	File string
	// Error is part of the error that is wanted, and Reports part of the results or the log.
	Error, Reports string
	// Exception marks a case in which the builtin is meant to differ from the
	// release. It must say so then, and only then.
	Exception bool
}

// Path is the name of a case's file.
const Path = "app/resources.yaml"

// ConfigMap returns the config that a step's configMap makes of a YAML mapping in flow style.
func ConfigMap(data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: function-input}, data: " + data + "}"
}

// Config returns a config of one of the catalog's kinds with these further lines.
func Config(kind, lines string) string {
	return "apiVersion: fn.kpt.dev/v1alpha1\nkind: " + kind + "\nmetadata: {name: config}\n" + lines
}

// Run runs each case against each release that it applies to.
func Run(t *testing.T, definition builtin.Definition, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			ran := false
			for _, release := range definition.Releases {
				if c.Since != "" && !release.AtLeast(c.Since) || c.Before != "" && release.AtLeast(c.Before) {
					continue
				}
				ran = true
				t.Run(string(release), func(t *testing.T) {
					c.check(t, definition.KRM(release))
					c.checkUpstream(t, "krm-"+definition.ID+"-"+string(release))
				})
			}
			if !ran {
				t.Fatal("the case applies to no release")
			}
		})
	}
}

// List returns a function's input. config may be empty.
func List(tb testing.TB, config, file string) *function.ResourceList {
	tb.Helper()
	list, _ := load(tb, config, file)
	return list
}

func load(tb testing.TB, config, file string) (*function.ResourceList, map[*resource.Resource]*yamltree.Document) {
	tb.Helper()
	configRoot, configErr := yamltree.ParseValue(config)
	documents, err := yamltree.Parse(file)
	if err = errors.Join(configErr, err); err != nil {
		tb.Fatal(err)
	}
	list, sources := &function.ResourceList{}, map[*resource.Resource]*yamltree.Document{}
	if configRoot != nil {
		list.Config = resource.New(configRoot)
	}
	for i, document := range documents {
		if document.Root != nil {
			r := &resource.Resource{Root: document.Root, Package: ".", Path: Path, Index: i}
			list.Items, sources[r] = append(list.Items, r), document
		}
	}
	return list, sources
}

// version returns the file with the lines of one marker and without those of the other.
func (c Case) version(keep, drop string) string {
	var text strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(c.File, "\n")) {
		if !strings.HasPrefix(line, drop) {
			text.WriteString(strings.TrimPrefix(line, keep))
		}
	}
	return text.String()
}

func (c Case) before() string { return c.version("<", ">") }
func (c Case) after() string  { return c.version(">", "<") }

func (c Case) check(t *testing.T, f function.KRM) {
	list, sources := load(t, c.Config, c.before())
	err := f.Process(t.Context(), list)
	reported := fmt.Sprint(list.Results) + list.Stderr
	if !strings.Contains(reported, c.Reports) {
		t.Errorf("reported %q, want %q in it", reported, c.Reports)
	}
	if departed := strings.Contains(reported, "unlike the image"); departed != c.Exception {
		t.Errorf("reported %q, but Exception is %v", reported, c.Exception)
	}
	if err != nil || c.Error != "" {
		if err == nil || c.Error == "" || !strings.Contains(err.Error(), c.Error) {
			t.Errorf("got error %v, want %q", err, c.Error)
		}
		return
	}
	var got strings.Builder
	for _, r := range list.Items {
		text := "---\n" + string(yamltree.Encode(r.Root))
		if source := sources[r]; source != nil {
			if text, err = source.Render(r.Root); err != nil {
				t.Fatal(err)
			}
		}
		got.WriteString(text)
	}
	if diff := cmp.Diff(strings.Split(c.after(), "\n"), strings.Split(got.String(), "\n")); diff != "" {
		t.Errorf("file (-want +got):\n%s", diff)
	}
}

func (c Case) checkUpstream(t *testing.T, name string) {
	folder := os.Getenv("FNPIPE_TEST_CATALOG")
	program, err := exec.LookPath(filepath.Join(folder, name))
	if folder == "" || err != nil || c.Exception {
		return
	}
	list := List(t, c.Config, c.before())
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program)
	command.Env, command.Stdin, command.Stdout, command.Stderr = []string{}, bytes.NewReader(list.Marshal()), &stdout, &stderr
	if err := command.Run(); (err != nil) != (c.Error != "") {
		t.Fatalf("%s: got error %v, want %q\n%s%s", name, err, c.Error, &stdout, &stderr)
	} else if err != nil {
		return
	}
	output, err := yamltree.ParseValue(stdout.String())
	if err == nil {
		err = list.Import(output)
	}
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(data(List(t, "", c.after())), data(list)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

// data leaves out the order of the items, which some releases sort.
func data(list *function.ResourceList) map[string]any {
	byName := map[string]any{}
	for _, r := range list.Items {
		byName[r.APIVersion()+" "+r.String()] = r.Root.Value()
	}
	return byName
}
