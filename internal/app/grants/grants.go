// Package grants works out the rights that the controller needs to serve a definition. Only
// running a Composition shows what it composes, so each is settled with the XRs that are at hand.
package grants

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/app/frontend"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/run/xfnrpc"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// Request says where the manifests are. Each path is a file or a folder.
type Request struct {
	// Path has the definitions and their Compositions.
	Path string
	// More have further XRs, CRDs, and resources that functions require.
	More []string
	// Credentials have the Secrets of the steps' credentials.
	Credentials []string
	// Namespace is the controller's.
	Namespace  string
	Console    frontend.Console
	NewPlanner frontend.NewPlanner
}

const passTimeout = time.Minute

type survey struct {
	Request
	*files
	// rig is nil if there is no Composition.
	rig *xrender.Rig
}

// Roles returns a ClusterRole for each definition. What it cannot be sure of is a warning.
func Roles(ctx context.Context, request Request) (roles []*structpb.Struct, err error) {
	s := &survey{Request: request}
	if s.files, err = readFiles(request.Path, request.More); err != nil {
		return nil, err
	}
	if len(s.compositions) > 0 {
		sources := xrender.Sources{Compositions: s.Path, Definitions: []string{s.Path}, Credentials: s.Credentials, UnlistedAreIDs: true}
		if s.hasFunctions {
			sources.Functions = s.Path
		} else {
			sources.Project = frontend.FindProject(s.Path)
		}
		ctx = frontend.WithStepLog(ctx, s.Console)
		if s.rig, err = frontend.OpenRig(ctx, sources, s.Path, s.NewPlanner); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, s.rig.Close()) }()
	}
	for _, d := range s.definitions {
		role, err := s.roleFor(ctx, d)
		if err != nil {
			return nil, err
		}
		roles = append(roles, role)
	}
	return roles, nil
}

func (s *survey) roleFor(ctx context.Context, d *crossplane.Definition) (*structpb.Struct, error) {
	n := newNeeds(s.files, s.Console.Warnf)
	compositions := slices.DeleteFunc(slices.Clone(s.compositions), func(c *crossplane.Composition) bool {
		return !defines(d, object.Identity{APIVersion: c.Spec.CompositeTypeRef.APIVersion, Kind: c.Spec.CompositeTypeRef.Kind})
	})
	if len(compositions) == 0 {
		s.Console.Warnf("%s holds no Composition for %s, so its role covers only that kind itself", s.Path, d.Spec.Names.Kind)
	}
	for _, c := range compositions {
		for _, composite := range s.examplesFor(d, c, compositions) {
			if err := s.settle(ctx, composite, n); err != nil {
				return nil, fmt.Errorf("cannot tell what %s composes for %s: %w\ngive an XR that works, and all that it requires, with --with", c.Metadata.Name, object.Identify(composite.Object), err)
			}
		}
	}
	for _, c := range compositions {
		for _, kind := range kindsNamedIn(c) {
			if !n.mentioned[kind] && kind != d.Spec.Names.Kind {
				s.Console.Warnf("%s names the kind %s, which no XR composes or requires, so the role leaves it out; give an XR that does with --with", c.Metadata.Name, kind)
			}
		}
	}
	return n.role(d, s.Namespace)
}

func defines(d *crossplane.Definition, id object.Identity) bool {
	return id.Group() == d.Spec.Group && id.Kind == d.Spec.Names.Kind
}

// examplesFor returns the XRs that could select a Composition, or else one that is made up, each bound to it.
func (s *survey) examplesFor(d *crossplane.Definition, c *crossplane.Composition, all []*crossplane.Composition) (examples []manifest.Document) {
	for _, other := range s.others {
		if id := object.Identify(other.Object); defines(d, id) {
			if suited, _ := compose.Select(other.Object, d, all); slices.Contains(suited, c) { // Its error only says that none suits.
				examples = append(examples, other)
			}
		}
	}
	if len(examples) == 0 {
		s.Console.Warnf("no XR selects %s, so it runs with one that has only the required fields; give real ones with --with", c.Metadata.Name)
		examples = append(examples, madeUp(d, c))
	}
	for i := range examples {
		examples[i].Object = object.SetText(examples[i].Object, c.Metadata.Name, d.Setting("compositionRef", "name")...)
	}
	return examples
}

func (s *survey) settle(ctx context.Context, composite manifest.Document, n *needs) error {
	options := xrender.Options{Settle: true, Validation: xrender.Ignore, Timeout: passTimeout, MaxMessageSize: xfnrpc.DefaultMaxMessage}
	end, err := s.rig.Run(ctx, xrender.Case{Composite: composite, Required: s.required}, options)
	switch {
	case err != nil:
		return err
	case errors.Is(end.Err, xrender.ErrNeverReady):
		s.Console.Warnf("%s never becomes Ready here, so the role lacks whatever is composed only then", object.Identify(composite.Object))
	case end.Err != nil:
		return end.Err
	}
	for _, composed := range end.Objects[1:] {
		n.addComposed(composed)
	}
	for _, id := range end.Dropped() {
		n.add(id, toManage...)
	}
	for _, id := range end.Required() {
		if id.Kind != crossplane.EnvironmentKind {
			n.add(id, toWatch...)
		}
	}
	return nil
}
