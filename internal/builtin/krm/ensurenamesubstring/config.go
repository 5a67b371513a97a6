package ensurenamesubstring

import (
	"errors"
	"fmt"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
)

const (
	configKind  = "EnsureNameSubstring"
	prependMode = "prepend"
	appendMode  = "append"
)

type config struct {
	Substring  string           `json:"substring"`
	EditMode   string           `json:"editMode"`
	Fields     []fieldspec.Spec `json:"additionalNameFields"`
	FieldSpecs []fieldspec.Spec `json:"fieldSpecs"`

	rules []fieldspec.Rule
}

func readConfig(r *resource.Resource) (*config, error) {
	c := &config{}
	if err := c.decode(r); err != nil {
		return nil, err
	}
	if c.EditMode != "" && c.EditMode != prependMode && c.EditMode != appendMode {
		err := fmt.Errorf("the mode %q is neither prepend nor append", c.EditMode)
		if krm.IsConfigMap(r) {
			return nil, err
		}
		return nil, krm.Refusal("an unknown editMode", err)
	}
	if c.Substring == "" {
		return nil, errors.New("the substring is empty")
	}
	additional, err := fieldspec.CompileEither("additionalNameFields", c.Fields, c.FieldSpecs)
	c.rules = append([]fieldspec.Rule{fieldspec.Existing(krm.Type{}, "metadata/name")}, additional...)
	return c, err
}

func (c *config) decode(r *resource.Resource) error {
	if !krm.IsConfigMap(r) {
		return r.Root.Decode(c)
	}
	data, err := krm.Data(r)
	if err == nil && len(data) != 1 {
		return fmt.Errorf("want one key, prepend or append, but found %d", len(data))
	}
	for mode, substring := range data {
		c.EditMode, c.Substring = mode, substring
	}
	return err
}
