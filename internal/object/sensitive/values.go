package sensitive

import (
	"encoding/base64"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/redact"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Values are the secret values that a run has met. The zero value has none.
//
// Most runs have no message to clean, so adding only takes note. Objects are searched
// and values are indexed when there first is one. It is not safe for concurrent use.
type Values struct {
	secrets redact.Secrets
	pending []func()
	// searched has what need not be searched again, since it never changes.
	searched map[any]bool
	// justRead are the resources that the last KRM function left, if they have been searched.
	justRead []*resource.Resource
}

// Extend returns values that start as v's. v must not be added to afterwards. Once
// it has been extended, any number of goroutines may extend it at once.
func (v *Values) Extend() *Values { return &Values{secrets: redact.Secrets{Base: v.indexed()}} }

// Later puts off a search until its values are needed.
func (v *Values) Later(search func()) { v.pending = append(v.pending, search) }

func (v *Values) indexed() *redact.Secrets {
	for len(v.pending) > 0 {
		searches := v.pending
		v.pending = nil
		for _, search := range searches {
			search()
		}
	}
	return &v.secrets
}

// isNew reports whether this is the first time that it is asked about key.
func (v *Values) isNew(key any) bool {
	if v.searched[key] {
		return false
	}
	if v.searched == nil {
		v.searched = map[any]bool{}
	}
	v.searched[key] = true
	return true
}

// Add adds one value.
func (v *Values) Add(value string) { v.Later(func() { v.secrets.Add(value) }) }

// AddTree adds the secrets in a tree. It reads them at once, since a tree may be edited.
func (v *Values) AddTree(root *yamltree.Node) { v.addHolders(find(root)) }

// AddText adds the secrets in YAML or JSON. A text that is neither has none.
func (v *Values) AddText(text string) {
	v.Later(func() {
		if mayHoldSecrets(text) && v.isNew(text) {
			v.addHolders(parse(text).holders)
		}
	})
}

func (v *Values) addHolders(holders []holder) {
	for _, h := range holders {
		for _, f := range h.fields {
			if f.section == "" {
				v.addHolders(findInJSON(f.node.Text()))
				continue
			}
			text := f.node.Text()
			v.Later(func() {
				plain := plainValue(f.section, text)
				v.secrets.Add(plain)
				// Base64 has other spellings than the usual one, as when it is wrapped.
				if plain != text && text != base64.StdEncoding.EncodeToString([]byte(plain)) {
					v.secrets.Add(text)
				}
			})
		}
	}
}

// plainValue takes data that is not base64 to be a value that someone forgot to encode.
func plainValue(section, text string) string {
	if section != "data" {
		return text
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		return text
	}
	return string(decoded)
}

// Empty reports whether there is nothing to hide.
func (v *Values) Empty() bool { return v.indexed().Empty() }

// Text hides the values in a message.
func (v *Values) Text(message string) string {
	if message == "" {
		return ""
	}
	return v.indexed().Text(message)
}

// Error is [redact.Secrets.Error].
func (v *Values) Error(err error) error {
	if err == nil {
		return nil
	}
	return v.indexed().Error(err)
}
