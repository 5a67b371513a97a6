package xr

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// observe follows the XR's references. Whoever can edit the XR can edit them, so a
// reference alone gives no right to a resource: only its owner reference does.
func (p *pass) observe(ctx context.Context) error {
	refs := Refs(p.Composite, p.Definition)
	for _, ref := range refs {
		live, err := p.Cluster.Get(ctx, ref.Identity)
		if err != nil {
			return fmt.Errorf("cannot observe %s: %w", ref.Identity, err)
		} else if live == nil {
			continue
		}
		r := existing(live)
		switch {
		case p.controls(live):
			r.Name, r.Controlled = cmp.Or(ref.ResourceName, r.Name), true
			r.Connection = r.Connection && r.Name == ""
		case object.Controller(live) != nil || r.Name == "":
			continue
		case !p.Guards:
			r.Controlled = p.TrustRefs
		case p.TrustRefs:
			r.Controlled, p.mocks[r.ID.Unversioned()] = true, true
		case !p.labelled(live) && !p.invited(live):
			continue
		}
		p.existing = append(p.existing, r)
	}
	if p.last != nil && p.last.Refs != refsDigest(refs) {
		return p.recover(ctx, p.last.Kinds)
	}
	return nil
}

func existing(live *structpb.Struct) *Resource {
	name := object.Annotation(live, crossplane.ResourceNameAnnotation)
	return &Resource{Name: name, ID: object.Identify(live), Live: live, Connection: name == "" && object.Text(live, "type") == crossplane.ConnectionSecretType}
}

func (p *pass) controls(live *structpb.Struct) bool {
	owner := object.Controller(live)
	return owner != nil && object.Text(owner, "uid") == object.UID(p.Composite)
}

// Observe gives the functions what exists. Where references outlive their use, two resources
// may have one name: the first is the desired one, and the other is on its way out.
func (p *pass) Observe(context.Context, *structpb.Struct) (observed []*structpb.Struct, _ error) {
	taken := map[string]bool{"": true}
	for _, r := range p.existing {
		if taken[r.Name] {
			continue
		}
		taken[r.Name] = p.ByIdentity
		// The annotation can drift like any other field.
		observed = append(observed, object.SetText(r.Live, r.Name, "metadata", "annotations", crossplane.ResourceNameAnnotation))
	}
	return observed, nil
}

// FindResources answers a selector that package compose has confined.
func (p *pass) FindResources(ctx context.Context, selector *fnv1.ResourceSelector) ([]*structpb.Struct, error) {
	query := Query{
		Identity: object.Identity{APIVersion: selector.GetApiVersion(), Kind: selector.GetKind(), Namespace: selector.GetNamespace(), Name: selector.GetMatchName()},
		Labels:   selector.GetMatchLabels().GetLabels(),
	}
	found, err := p.find(ctx, query, selector)
	if p.Guards && len(found) > 0 {
		p.found[Digest(query)] = true
	} else if p.Guards {
		p.missed[Digest(query)] = true
	}
	return found, err
}

func (p *pass) find(ctx context.Context, query Query, selector *fnv1.ResourceSelector) ([]*structpb.Struct, error) {
	if _, byName := selector.GetMatch().(*fnv1.ResourceSelector_MatchName); byName && query.Name == "" {
		return nil, nil
	}
	// Functions ask for Crossplane's EnvironmentConfigs, for which fnpipe's stand in.
	if compose.SelectsEnvironment(selector) {
		own := query
		own.APIVersion, own.Namespace = crossplane.OwnAPIVersion, ""
		if found, err := p.Cluster.List(ctx, own); p.Confines || len(found) > 0 {
			return found, err
		}
	}
	if p.Confines {
		switch within, err := p.Cluster.Scope(query.Identity); {
		case err != nil:
			return nil, err
		case within == scope.Namespaced && query.Name != "" && query.Namespace == "":
			return nil, nil
		case within == scope.Cluster && query.Namespace != "" && p.id.Namespace != "":
			return nil, fmt.Errorf("a namespaced composite resource may not read the cluster-scoped kind %s, "+
				"unless a step declares it, with no namespace, under requirements.requiredResources", query.Kind)
		case within == scope.Cluster:
			query.Namespace = ""
		}
	}
	return p.Cluster.List(ctx, query)
}

// ReadSecret reads credentials or connection details. Its errors name a key and never a value.
func (p *pass) ReadSecret(ctx context.Context, namespace, name string) (map[string][]byte, bool, error) {
	id := object.Identity{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name}
	secret, err := p.Cluster.Get(ctx, id)
	if secret == nil {
		return nil, false, err
	}
	data := map[string][]byte{}
	for key, value := range object.Child(secret, "data").GetFields() {
		text, ok := object.AsString(value)
		if !ok && !object.IsNull(value) {
			return nil, false, fmt.Errorf("the key %q of %s is %s; put it in quotes", key, id, object.TypeOf(value))
		}
		if data[key], err = base64.StdEncoding.DecodeString(text); err != nil {
			return nil, false, fmt.Errorf("the key %q of %s is not base64; put plain text under stringData", key, id)
		}
	}
	return data, true, nil
}
