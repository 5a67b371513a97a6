package setimage

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
)

const configKind = "SetImage"

// change is what a config asks for.
type change struct {
	Name      string `json:"name"`
	NewName   string `json:"newName"`
	NewTag    string `json:"newTag"`
	Digest    string `json:"digest"`
	TagSuffix string `json:"tagSuffix"`

	matches *regexp.Regexp
}

func (s setImage) readConfig(r *resource.Resource) (*change, []fieldspec.Rule, error) {
	var config struct {
		Image  change           `json:"image"`
		Fields []fieldspec.Spec `json:"additionalImageFields"`
	}
	var err error
	switch {
	case !krm.IsConfigMap(r):
		err = krm.DecodeJSON(r.Root, &config)
	case s.rewritten:
		var data struct {
			Name    string `json:"name"`
			NewName string `json:"newName"`
			NewTag  string `json:"newTag"`
			Digest  string `json:"digest"`
		}
		err = r.Root.Get("data").DecodeStrict(&data)
		config.Image = change{Name: data.Name, NewName: data.NewName, NewTag: data.NewTag, Digest: data.Digest}
	default:
		err = krm.DecodeJSON(r.Root.Get("data"), &config.Image)
	}
	if err != nil {
		return nil, nil, err
	}
	rules, err := fieldspec.Compile(config.Fields)
	return &config.Image, rules, cmp.Or(err, s.prepare(&config.Image))
}

func (s setImage) prepare(c *change) (err error) {
	switch {
	case c.Name == "":
		return errors.New(`"name" must say which image to change`)
	case c.NewName == "" && c.NewTag == "" && c.Digest == "":
		return errors.New("give at least one of newName, newTag and digest")
	case c.NewTag != "" && c.Digest != "" && !s.rewritten:
		return errors.New("this release takes newTag or digest, but not both")
	}
	const word = `[a-zA-Z0-9_.{}-]*`
	const ending = "(:" + word + ")?(@sha256:" + word + ")?$"
	if !s.rewritten {
		c.TagSuffix = ""
	}
	if c.matches, err = regexp.Compile("^" + c.Name + ending); err != nil {
		return fmt.Errorf("name %q is read as a regular expression, and is not one", c.Name)
	}
	return nil
}

func split(image string) (name, tag, digest string) {
	name, digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		name, tag = name[:colon], name[colon+1:]
	}
	return name, tag, digest
}

func (c *change) rewrite(image string) string {
	name, tag, digest := split(image)
	switch {
	case c.NewTag != "" || c.Digest != "":
		tag, digest = c.NewTag, c.Digest
	case c.TagSuffix != "":
		tag, digest = tag+c.TagSuffix, ""
	}
	image = cmp.Or(c.NewName, name)
	if tag != "" {
		image += ":" + tag
	}
	if digest != "" {
		image += "@" + digest
	}
	return image
}
