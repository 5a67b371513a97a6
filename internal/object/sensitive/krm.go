package sensitive

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/base/redact"
	"github.com/fnpipe/fnpipe/resource"
)

// AddResources adds the secrets of a package's resources, and returns those that are Secrets.
func (v *Values) AddResources(resources []*resource.Resource) (secrets []*resource.Resource) {
	return v.addHolding(parallel.Filter(resources, mayHoldSecret))
}

func (v *Values) addHolding(holding []*resource.Resource) (secrets []*resource.Resource) {
	for _, r := range holding {
		if r.Kind() == "Secret" {
			secrets = append(secrets, r)
		}
		v.AddTree(r.Root)
	}
	return secrets
}

// mayHoldSecret passes over Kubernetes' other kinds, which make up most of a package.
func mayHoldSecret(r *resource.Resource) bool {
	group, _ := r.GroupVersion()
	isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
	return isCustom || r.Kind() == "Secret" || strings.HasSuffix(r.Kind(), "List")
}

// Process calls a KRM function, and hides secrets in its results, its stderr and its
// error. all has the list's items, and any others whose secrets those may repeat.
// Between two calls, resources must not be edited.
func (v *Values) Process(ctx context.Context, fn function.KRM, list *function.ResourceList, all []*resource.Resource) error {
	return v.ProcessAndVisit(ctx, fn, list, all, func(*resource.Resource) {})
}

// ProcessAndVisit is [Values.Process] that also visits each item of the output, in several goroutines.
// A pass over a large package mostly waits for memory, so a caller's own check costs little in this one.
func (v *Values) ProcessAndVisit(ctx context.Context, fn function.KRM, list *function.ResourceList, all []*resource.Resource, visit func(*resource.Resource)) error {
	// The usual holders are read before the function can edit them, and the rest only if it says something.
	if !slices.Equal(all, v.justRead) {
		isUsual := func(r *resource.Resource) bool { return r.Kind() == "Secret" || r.Kind() == "Object" }
		v.addHolding(parallel.Filter(all, isUsual))
	}
	if list.Config != nil {
		v.AddTree(list.Config.Root)
	}
	sent := append(v.justRead[:0], list.Items...)
	err := fn.Process(ctx, list)
	holding := parallel.Filter(list.Items, func(r *resource.Resource) bool {
		visit(r)
		return mayHoldSecret(r)
	})
	if len(list.Results) == 0 && list.Stderr == "" && err == nil {
		v.justRead = sent[:0]
		return nil
	}
	var secrets []*resource.Resource
	if !slices.Equal(sent, list.Items) {
		secrets = v.AddResources(sent)
	}
	v.justRead = append(sent[:0], list.Items...)
	v.hideInResults(list.Results, append(secrets, v.addHolding(holding)...))
	list.Stderr = v.Text(list.Stderr)
	return v.Error(err)
}

func (v *Values) hideInResults(results []function.Result, secrets []*resource.Resource) {
	byPlace := make(map[place]*resource.Resource, len(secrets))
	for _, r := range secrets {
		byPlace[place{r.Path, max(r.Index, 0)}] = r
	}
	for i := range results {
		result := &results[i]
		if field := result.Field; field != nil {
			hideOwnValue(result, byPlace)
			field.CurrentValue, field.ProposedValue = v.Data(field.CurrentValue), v.Data(field.ProposedValue)
		}
		result.Message = v.Text(result.Message)
		for key, value := range result.Tags {
			result.Tags[key] = v.Text(value)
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
