package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// xprinSuite is a file of xprin's. The Go names of its inputs and outputs are those that its templates use.
type xprinSuite struct {
	Common xprinTest   `json:"common"`
	Tests  []xprinTest `json:"tests"`
}

type xprinTest struct {
	Name    string      `json:"name"`
	ID      string      `json:"id"`
	Inputs  xprinInputs `json:"inputs"`
	Patches struct {
		XRD                       string `json:"xrd"`
		ConnectionSecret          *bool  `json:"connection-secret"`
		ConnectionSecretName      string `json:"connection-secret-name"`
		ConnectionSecretNamespace string `json:"connection-secret-namespace"`
	} `json:"patches"`
	Hooks struct {
		PreTest  []xprinHook `json:"pre-test"`
		PostTest []xprinHook `json:"post-test"`
	} `json:"hooks"`
	Assertions struct {
		Xprin []xprinAssertion `json:"xprin"`
		Diff  []xprinGolden    `json:"diff"`
		Dyff  []xprinGolden    `json:"dyff"`
	} `json:"assertions"`
}

type xprinInputs struct {
	Claim               string            `json:"claim"`
	XR                  string            `json:"xr"`
	Composition         string            `json:"composition"`
	Functions           string            `json:"functions"`
	CRDs                []string          `json:"crds"`
	ContextFiles        map[string]string `json:"context-files"`
	ContextValues       map[string]string `json:"context-values"`
	ObservedResources   string            `json:"observed-resources"`
	ExtraResources      string            `json:"extra-resources"`
	FunctionCredentials string            `json:"function-credentials"`
}

type xprinHook struct {
	Name string `json:"name"`
	Run  string `json:"run"`
}

type xprinOutputs struct {
	Render, XR, Validate, Assertions string
	RenderCount                      int
	Rendered                         map[string]string
}

// xprinScope is what a template sees.
type xprinScope struct {
	Repositories map[string]string
	Inputs       xprinInputs
	Outputs      *xprinOutputs
	Tests        map[string]*xprinScope
}

func (t *xprinTest) hasHooks() bool { return len(t.Hooks.PreTest)+len(t.Hooks.PostTest) > 0 }

// paths returns each field that holds one path.
func (t *xprinTest) paths() []*string {
	in := &t.Inputs
	return []*string{&in.Claim, &in.XR, &in.Composition, &in.Functions, &in.ObservedResources, &in.ExtraResources, &in.FunctionCredentials, &t.Patches.XRD}
}

func (t *xprinTest) texts() []*string {
	return append(t.paths(), &t.Patches.ConnectionSecretName, &t.Patches.ConnectionSecretNamespace)
}

// inherit takes a copy of each common field that the test leaves out.
func (t *xprinTest) inherit(common *xprinTest) {
	shared := common.texts()
	for i, own := range t.texts() {
		*own = cmp.Or(*own, *shared[i])
	}
	t.Patches.ConnectionSecret = cmp.Or(t.Patches.ConnectionSecret, common.Patches.ConnectionSecret)
	inheritList(&t.Inputs.CRDs, common.Inputs.CRDs)
	inheritList(&t.Hooks.PreTest, common.Hooks.PreTest)
	inheritList(&t.Hooks.PostTest, common.Hooks.PostTest)
	inheritList(&t.Assertions.Xprin, common.Assertions.Xprin)
	inheritList(&t.Assertions.Diff, common.Assertions.Diff)
	inheritList(&t.Assertions.Dyff, common.Assertions.Dyff)
	if len(t.Inputs.ContextFiles) == 0 {
		t.Inputs.ContextFiles = maps.Clone(common.Inputs.ContextFiles)
	}
	if len(t.Inputs.ContextValues) == 0 {
		t.Inputs.ContextValues = maps.Clone(common.Inputs.ContextValues)
	}
}

func inheritList[T any](own *[]T, common []T) {
	if len(*own) == 0 {
		*own = slices.Clone(common)
	}
}

// suiteRun is one of xprin's suites while it runs.
type suiteRun struct {
	*runner
	xprinSuite
	file string
	// actions are the templates' {{...}}, which are not YAML, and so stand in the text as numbers.
	actions      []string
	repositories map[string]string
	finished     map[string]*xprinScope
	// artifacts is the folder of the outputs, which later tests may read.
	artifacts string
}

const actionMark = "__fnpipe_action_"

func (r *runner) loadXprin(file string) ([]*task, error) {
	text, err := resource.ReadText(file)
	if err != nil {
		return nil, err
	}
	s := &suiteRun{runner: r, file: file, finished: map[string]*xprinScope{}}
	root, err := yamltree.ParseValue(regexp.MustCompile(`\{\{.*?\}\}`).ReplaceAllStringFunc(text, func(action string) string {
		s.actions = append(s.actions, action)
		return actionMark + strconv.Itoa(len(s.actions)-1) + "__"
	}))
	if err == nil && root != nil {
		err = root.Canonicalize()
	}
	if err != nil {
		return nil, resource.AtFile(file, err)
	}
	if root != nil {
		if err := decodeStrictly(place{file, root}, &s.xprinSuite); err != nil {
			return nil, err
		}
	}
	if len(s.Tests) == 0 {
		return nil, fmt.Errorf("%s holds no test", file)
	}
	suite, last, taken := &task{}, -1, map[string]bool{}
	for i := range s.Tests {
		test := &s.Tests[i]
		if test.Name == "" || test.ID != "" && taken[test.ID] {
			return nil, fmt.Errorf("%s: a test needs a name, and no other may have its id", place{file, root}.at("tests").item(i))
		}
		test.inherit(&s.Common)
		if taken[test.ID], suite.alone = true, suite.alone || test.hasHooks(); r.selects(test.Name) {
			last = i
		}
	}
	if last < 0 {
		return nil, nil
	}
	s.Tests, suite.run = s.Tests[:last+1], s.run
	if strings.Contains(text, ".Repositories") {
		s.repositories, err = readRepositories(r.XprinConfig)
	}
	return []*task{suite}, err
}

func readRepositories(file string) (map[string]string, error) {
	text, err := resource.ReadText(file)
	if file == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var config struct {
		Repositories map[string]string `json:"repositories"`
	}
	root, err := yamltree.ParseValue(text)
	if err == nil && root != nil {
		err = root.Decode(&config)
	}
	if err != nil {
		return nil, resource.AtFile(file, err)
	}
	for name, path := range config.Repositories {
		config.Repositories[name] = withHome(path)
	}
	return config.Repositories, nil
}

func withHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return path
}

// run also runs the tests that are not selected and have an id, since a later one may read their outputs.
func (s *suiteRun) run(ctx context.Context) (results []Result) {
	var err error
	if s.artifacts, err = os.MkdirTemp("", "fnpipe-test"); err != nil {
		return []Result{{Name: filepath.Base(s.file), Failures: []string{err.Error()}}}
	}
	defer os.RemoveAll(s.artifacts)
	for i := range s.Tests {
		if test := &s.Tests[i]; s.selects(test.Name) || test.ID != "" {
			result := s.try(ctx, test.Name, func(ctx context.Context, t *trial) error { return s.runTest(ctx, t, test) })
			if s.selects(test.Name) {
				results = append(results, result)
			}
		}
	}
	return results
}

// expand runs the templates in a text.
func (s *suiteRun) expand(text string, scope *xprinScope) (string, error) {
	if !strings.Contains(text, actionMark) {
		return text, nil
	}
	text = regexp.MustCompile(actionMark+`\d+__`).ReplaceAllStringFunc(text, func(mark string) string {
		if i, err := strconv.Atoi(mark[len(actionMark) : len(mark)-2]); err == nil && i < len(s.actions) {
			return s.actions[i]
		}
		return mark
	})
	parsed, err := template.New(s.file).Option("missingkey=error").Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, scope)
	return out.String(), err
}

// expandTest runs every template but those of the hooks.
func (s *suiteRun) expandTest(test *xprinTest, scope *xprinScope) (err error) {
	expand := func(text string) string {
		text, failure := s.expand(text, scope)
		err = cmp.Or(err, failure)
		return text
	}
	texts := test.texts()
	for i := range test.Inputs.CRDs {
		texts = append(texts, &test.Inputs.CRDs[i])
	}
	for i := range test.Assertions.Xprin {
		a := &test.Assertions.Xprin[i]
		if value, isText := a.Value.(string); isText {
			a.Value = expand(value)
		}
		texts = append(texts, &a.Resource, &a.Field)
	}
	for _, goldens := range [][]xprinGolden{test.Assertions.Diff, test.Assertions.Dyff} {
		for i := range goldens {
			texts = append(texts, &goldens[i].Expected, &goldens[i].Resource)
		}
	}
	for _, text := range texts {
		*text = expand(*text)
	}
	for _, values := range []map[string]string{test.Inputs.ContextFiles, test.Inputs.ContextValues} {
		for key, text := range values {
			values[key] = expand(text)
		}
	}
	return err
}
