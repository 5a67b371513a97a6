package mock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

const providerGroup = "kubernetes.crossplane.io"

func isObject(id object.Identity) bool { return id.Kind == "Object" && hasObjects(id.Group()) }

func isCollection(id object.Identity) bool {
	return id.Kind == "ObservedObjectCollection" && hasObjects(id.Group())
}

func hasObjects(group string) bool {
	return group == providerGroup || group == "kubernetes.m.crossplane.io" || group == crossplane.OwnGroup
}

// observation returns the status in which an Object shows what it manages, ready in that kind's own way.
func (c Controllers) observation(ctx context.Context, o *structpb.Struct) *structpb.Struct {
	own, managed := object.Identify(o), object.WithStringData(object.Child(o, "spec", "forProvider", "manifest"))
	id := object.Identify(managed)
	id.Name = cmp.Or(id.Name, own.Name)
	live, _ := c.Cluster.Get(ctx, id)
	if id.Namespace = cmp.Or(id.Namespace, own.Namespace); live == nil {
		live, _ = c.Cluster.Get(ctx, id)
	}
	managed = object.SetText(object.Merge(live, managed), id.Name, "metadata", "name")
	if object.Field(live, "status") == nil {
		managed = withStatus(managed, true)
	}
	return object.Set(nil, structpb.NewStructValue(managed), "atProvider", "manifest")
}

// collect gives a collection a member for each object that it selects, and returns its status.
func (c Controllers) collect(ctx context.Context, collection *structpb.Struct) *structpb.Struct {
	id := object.Identify(collection)
	own := id.Group() == crossplane.OwnGroup
	label := object.Strings(choose(own, crossplane.OwnGroup, providerGroup)+"/owned-by-collection", id.Name)
	var names []string
	for _, o := range c.selected(ctx, collection) {
		of := object.Identify(o)
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(schema.FromAPIVersionAndKind(of.APIVersion, of.Kind).String()+"/"+of.Namespace+"/"+of.Name)))
		name := id.Name + "-" + sum[:choose(own, 16, 7)]
		metadata := object.Merge(object.Child(collection, "spec", "objectTemplate", "metadata"), object.Strings("name", name, "namespace", id.Namespace))
		member := object.Strings("apiVersion", choose(id.Group() == providerGroup, providerGroup+"/v1alpha2", id.APIVersion), "kind", "Object")
		member.Fields["metadata"] = structpb.NewStructValue(object.Merge(metadata, object.With(nil, "labels", structpb.NewStructValue(label))))
		named := object.Strings("apiVersion", of.APIVersion, "kind", of.Kind)
		named.Fields["metadata"] = structpb.NewStructValue(object.Strings("name", of.Name, "namespace", of.Namespace))
		member = withStatus(object.Set(member, structpb.NewStructValue(named), "spec", "forProvider", "manifest"), true)
		c.put(ctx, object.Set(member, structpb.NewStructValue(o), "status", "atProvider", "manifest"))
		names = append(names, name)
	}
	status := object.With(nil, "membershipLabel", structpb.NewStructValue(label))
	if own {
		slices.Sort(names)
		members := make([]*structpb.Value, len(names))
		for i, name := range names {
			members[i] = structpb.NewStringValue(name)
		}
		status.Fields["memberCount"], status.Fields["members"] = structpb.NewNumberValue(float64(len(names))), object.List(members...)
	}
	return status
}

// selected returns what a collection selects by label. Nothing in memory makes pods or events,
// so one that follows owners or events has no members.
func (c Controllers) selected(ctx context.Context, collection *structpb.Struct) []*structpb.Struct {
	wanted := object.Child(collection, "spec", "observeObjects")
	var given metav1.LabelSelector
	text, err := object.OrEmpty(object.Child(wanted, "selector")).MarshalJSON()
	if err != nil || json.Unmarshal(text, &given) != nil || object.Field(wanted, "ownedBy") != nil || object.Field(wanted, "eventsAbout") != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&given)
	if err != nil {
		return nil
	}
	query := xr.Query{Identity: object.Referent(wanted)}
	if id := object.Identify(collection); id.Group() == crossplane.OwnGroup {
		query.Namespace = cmp.Or(query.Namespace, id.Namespace)
	}
	found, _ := c.Cluster.List(ctx, query)
	return slices.DeleteFunc(found, func(o *structpb.Struct) bool {
		has := labels.Set{}
		for key, value := range object.Child(o, "metadata", "labels").GetFields() {
			has[key] = value.GetStringValue()
		}
		return !selector.Matches(has)
	})
}
