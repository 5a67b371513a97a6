package compose

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

const (
	maxGeneratedName = 63
	hashDigits       = 12
)

// naming returns the fields of metadata that name a composed resource, with nil
// for one that must go. What exists keeps its name, whatever a function asks for.
func naming(composite *structpb.Struct, name string, desired, observed *structpb.Struct) object.Fields {
	fields, named := object.Fields{}, object.Child(desired, "metadata")
	if observed != nil {
		named = object.Child(observed, "metadata")
		for _, key := range []string{"name", "generateName", "namespace"} {
			if fields[key] = nil; object.Text(named, key) != "" {
				fields[key] = object.Field(named, key)
			}
		}
	}
	if object.Text(named, "name") == "" {
		prefix := cmp.Or(object.Text(named, "generateName"), object.Label(composite, crossplane.CompositeLabel)+"-")
		fields["generateName"] = structpb.NewStringValue(prefix)
		fields["name"] = structpb.NewStringValue(generatedName(prefix, object.UID(composite), name))
	}
	return fields
}

// renamed returns what a function calls an existing resource, if that is not its name.
func renamed(composite, desired, observed *structpb.Struct) string {
	asked, has := object.Identify(desired), object.Identify(observed)
	name := cmp.Or(asked.Name, has.Name)
	switch {
	case observed == nil:
		return ""
	case object.Identify(composite).Namespace == "" && asked.Namespace != "" && has.Namespace != "" && asked.Namespace != has.Namespace:
		return asked.Namespace + "/" + name
	case name != has.Name:
		return name
	default:
		return ""
	}
}

func generatedName(prefix, ownerUID, name string) string {
	const room = maxGeneratedName - hashDigits - len("-")
	sum := sha256.Sum256([]byte(ownerUID + name))
	prefix = strings.TrimSuffix(prefix, "-")
	return prefix[:min(len(prefix), room)] + "-" + hex.EncodeToString(sum[:hashDigits/2])
}

// validName reports whether name is a DNS subdomain. RBAC's kinds may have colons too.
func validName(name string, of object.Identity) bool {
	if of.Group() == "rbac.authorization.k8s.io" {
		name = strings.ReplaceAll(name, ":", "")
	}
	return len(validation.IsDNS1123Subdomain(name)) == 0
}
