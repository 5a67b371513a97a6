package testrun

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

type xprinAssertion struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Resource string `json:"resource"`
	Field    string `json:"field"`
	Operator string `json:"operator"`
	Value    any    `json:"value"`
}

type xprinGolden struct {
	Name     string `json:"name"`
	Expected string `json:"expected"`
	Resource string `json:"resource"`
}

func xprinName(o *structpb.Struct) string {
	id := object.Identify(o)
	return id.Kind + "/" + id.Name
}

func (s *suiteRun) assert(t *trial, test *xprinTest, objects []*structpb.Struct) {
	report := func(name string, err error) {
		if err != nil {
			t.failf("%s: %v", name, err)
		}
	}
	for _, a := range test.Assertions.Xprin {
		report(a.Name, a.check(t, objects))
	}
	for _, golden := range test.Assertions.Diff {
		report(golden.Name, s.compareGolden(t, golden, objects, true))
	}
	for _, golden := range test.Assertions.Dyff {
		report(golden.Name, s.compareGolden(t, golden, objects, false))
	}
}

// matching returns the objects that a pattern for Kind or Kind/name selects, and their names.
func matching(pattern string, objects []*structpb.Struct) (found []*structpb.Struct, names []string, _ error) {
	if pattern = strings.TrimSpace(pattern); !strings.Contains(pattern, "/") {
		pattern += "/*"
	}
	if _, err := path.Match(pattern, ""); err != nil || strings.Count(pattern, "/") > 1 || pattern[0] == '/' {
		return nil, nil, errors.New("resource must be a pattern for Kind or Kind/name")
	}
	for _, o := range objects {
		id := object.Identify(o)
		// A name may hold a "/", which no wildcard matches.
		if matches, _ := path.Match(pattern, id.Kind+"/"+strings.ReplaceAll(id.Name, "/", "\x00")); matches {
			found, names = append(found, o), append(names, xprinName(o))
		}
	}
	return found, names, nil
}

func (a xprinAssertion) check(t *trial, objects []*structpb.Struct) error {
	if a.Type == "Count" && a.Resource == "" {
		a.Resource = "*"
	}
	found, names, err := matching(a.Resource, objects)
	if err != nil {
		return err
	}
	want, err := object.FromGo(a.Value)
	if err != nil {
		return err
	}
	switch a.Type {
	case "Count":
		if xprinType(want) != "number" || want.GetNumberValue() != float64(len(found)) {
			return fmt.Errorf("got %d resources, want %s: %s", len(found), t.show(want, false), strings.Join(names, ", "))
		}
	case "NotExists":
		if len(found) > 0 {
			return fmt.Errorf("%s exists, and should not", strings.Join(names, ", "))
		}
	case "Exists", "FieldExists", "FieldNotExists", "FieldType", "FieldValue":
		if len(found) == 0 {
			return fmt.Errorf("there is no %s", a.Resource)
		}
		for i := 0; i < len(found) && a.Type != "Exists"; i++ {
			if fault := a.checkField(t, found[i], want); fault != nil {
				err = errors.Join(err, fmt.Errorf("%s: %s: %w", names[i], a.Field, fault))
			}
		}
	default:
		return fmt.Errorf("there is no assertion of type %q", a.Type)
	}
	return err
}

func (a xprinAssertion) checkField(t *trial, o *structpb.Struct, want *structpb.Value) error {
	keys, secret := strings.Split(a.Field, "."), false
	for i, key := range keys {
		parent := o
		if i > 0 {
			parent = object.Child(o, keys[:i]...)
		}
		if parent == nil {
			return fmt.Errorf("%s is not an object", strings.Join(keys[:i], "."))
		}
		secret = secret || holdsSecret(parent, key)
	}
	plain := func(value *structpb.Value) string { return fmt.Sprint(object.ToGo(value, object.Integers)) }
	switch have := object.Field(o, keys...); {
	case a.Field == "":
		return errors.New("the assertion needs a field")
	case a.Type == "FieldNotExists" && have != nil:
		return errors.New("it exists, and should not")
	case a.Type != "FieldNotExists" && have == nil:
		return errors.New("there is no such field")
	case a.Type == "FieldType" && xprinType(have) != want.GetStringValue():
		return fmt.Errorf("got the type %s, want %s", xprinType(have), t.show(want, false))
	case a.Type == "FieldValue" && (a.Value == nil || a.Operator != "==" && a.Operator != "is"):
		return errors.New(`the assertion needs a value, and the operator "==" or "is"`)
	case a.Type == "FieldValue" && plain(have) != plain(want): // xprin takes 1 and "1" for the same.
		return fmt.Errorf("got %s, want %s", t.show(have, secret), t.show(want, secret))
	}
	return nil
}

// xprinType is JSON's name for a value's type.
func xprinType(value *structpb.Value) string {
	return strings.TrimPrefix(strings.TrimPrefix(object.TypeOf(value), "a "), "an ")
}

// compareGolden compares the text or, as dyff does, only the data.
func (s *suiteRun) compareGolden(t *trial, golden xprinGolden, objects []*structpb.Struct, asText bool) error {
	file, err := s.locate(golden.Expected)
	if err != nil {
		return err
	}
	// A difference prints the file, so a suite that can run nothing must not name any file of the machine.
	if !s.AllowHooks && !isInside(".", file) && !isInside(repositoryOf(s.file), file) && !isInside(s.artifacts, file) {
		return fmt.Errorf("%s is outside the working folder and the suite's repository, which needs --allow-exec", file)
	}
	want, err := readGolden(file)
	if err != nil {
		return err
	}
	have, err := xrender.Print(objects)
	if golden.Resource != "" {
		i := slices.IndexFunc(objects, func(o *structpb.Struct) bool { return xprinName(o) == golden.Resource })
		if i < 0 {
			return fmt.Errorf("there is no %s", golden.Resource)
		}
		if have, err = xrender.Print(objects[i : i+1]); asText {
			have, err = manifest.Marshal(objects[i])
		}
	}
	if err == nil && !asText {
		want, err = reprint(file, want)
	}
	if err == nil && want != string(have) {
		err = fmt.Errorf("the output is not that of %s:\n%s", file, t.diff(file, want, string(have)))
	}
	return err
}

func reprint(file, text string) (string, error) {
	all, err := manifest.Parse(file, []byte(text))
	if err != nil {
		return "", err
	}
	objects := make([]*structpb.Struct, len(all))
	for i, d := range all {
		objects[i] = d.Object
	}
	data, err := xrender.Print(objects)
	return string(data), err
}

// repositoryOf returns the top of the git repository that a file is in, or else its folder.
func repositoryOf(file string) string {
	if top := paths.Nearest(filepath.Dir(paths.RealSoFar(file)), ".git"); top != "" && top != filepath.Dir(top) {
		return top
	}
	return filepath.Dir(file)
}
