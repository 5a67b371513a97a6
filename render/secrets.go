package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/redact"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/resource"
)

// noteSecrets reads the usual holders of secrets before a step can edit them.
// The rest are searched only if the step has something to say.
func noteSecrets(secrets *sensitive.Values, resources []*resource.Resource) {
	for _, r := range resources {
		if kind := r.Kind(); kind == "Secret" || kind == "Object" {
			secrets.AddTree(r.Root)
		}
	}
}

// redact hides secrets in all that a step said.
func (r *Report) redact(secrets *sensitive.Values, sent, returned []*resource.Resource) {
	if len(r.Results) == 0 && r.Stderr == "" && r.Err == nil {
		return
	}
	byPlace := map[place]*resource.Resource{}
	if !slices.Equal(sent, returned) {
		returned = slices.Concat(sent, returned)
	}
	for _, item := range returned {
		if sensitive.MayHold(item.APIVersion(), item.Kind()) {
			secrets.AddTree(item.Root)
		}
		if item.Kind() == "Secret" {
			byPlace[place{item.Path, max(item.Index, 0)}] = item
		}
	}
	r.Stderr, r.Err = secrets.Text(r.Stderr), secrets.Error(r.Err)
	for i := range r.Results {
		result := &r.Results[i]
		if field := result.Field; field != nil {
			hideOwnValue(result, byPlace)
			field.CurrentValue, field.ProposedValue = secrets.Data(field.CurrentValue), secrets.Data(field.ProposedValue)
		}
		result.Message = secrets.Text(result.Message)
		for key, value := range result.Tags {
			result.Tags[key] = secrets.Text(value)
		}
	}
}

// place is where a resource is, as a result gives it.
type place struct {
	path  string
	index int
}

// hideOwnValue is for a result about one of a Secret's values, which may be too short to be
// recognised in a message, or only proposed.
func hideOwnValue(result *function.Result, secrets map[place]*resource.Resource) {
	section, key, _ := strings.Cut(result.Field.Path, ".")
	if section != "data" && section != "stringData" {
		return
	}
	var secret *resource.Resource
	if result.File != nil {
		secret = secrets[place{result.File.Path, result.File.Index}]
	}
	if ref := result.ResourceRef; ref != nil && ref.Kind != "Secret" || ref == nil && secret == nil {
		return
	}
	quoted := []any{result.Field.CurrentValue, result.Field.ProposedValue}
	if secret != nil {
		quoted = append(quoted, secret.Root.Get(section, key).Text())
	}
	for _, value := range quoted {
		if text, _ := value.(string); text != "" && text != key {
			result.Message = strings.ReplaceAll(result.Message, strconv.Quote(text), strconv.Quote(redact.Placeholder))
		}
	}
	if result.Field.CurrentValue != nil {
		result.Field.CurrentValue = redact.Placeholder
	}
	if result.Field.ProposedValue != nil {
		result.Field.ProposedValue = redact.Placeholder
	}
}
