package patchandtransform

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// place is one of the objects that patches read and write.
type place int

const (
	observedComposite place = iota
	observedResource
	environment
	desiredComposite
	desiredResource
	places
)

type route struct{ source, target place }

// phase is when a route's patches run, in the releases that group them.
func (r route) phase() int {
	switch r {
	case route{observedResource, desiredComposite}:
		return 0
	case route{observedResource, environment}, route{observedComposite, environment}:
		return 1
	case route{observedComposite, desiredResource}:
		return 2
	}
	return 3
}

// content is the present state of a place. The releases pass an object through
// JSON each time they patch it, which turns its whole numbers into integers.
type content struct {
	fields  *structpb.Struct
	numbers object.Numbers
}

type patch struct {
	route
	kind, label string
	from        []fieldpath.Path
	// format combines the sources, if this is a combine patch.
	format     *string
	transforms []transform
	to         fieldpath.Path
	wildcard   bool
	merge      mergePolicy
	// Neither is set for an unknown policy, which each caller reads its own way.
	optional, required bool
	// fault is what is wrong with a patch that was accepted anyway.
	fault error
}

func (p *patch) String() string { return fmt.Sprintf("%s (%s)", p.label, p.kind) }

// apply patches target from source. It calls warn about values that are the
// release's own but are unlikely to be what the author meant.
func (p *patch) apply(source content, target *content, warn func(string)) error {
	value, numbers, err := p.evaluate(source, warn)
	if err != nil {
		return err
	}
	if p.merge.ignored != "" {
		warn(p.merge.ignored)
	}
	paths := []fieldpath.Path{p.to}
	if p.wildcard {
		if paths, err = p.to.Expand(target.fields); err != nil {
			return fmt.Errorf("toFieldPath %s: %w", p.to, err)
		}
		if len(paths) == 0 {
			return fmt.Errorf("toFieldPath %s matches nothing; a wildcard reaches only fields that are already there", p.to)
		}
	}
	for _, path := range paths {
		fields, err := p.merge.write(*target, path, value, numbers)
		if err != nil {
			return fmt.Errorf("toFieldPath %s: %w", p.to, err)
		}
		target.fields = fields
	}
	target.numbers = object.Integers
	if !object.HasKind(target.fields) {
		return errors.New("what it patches has no kind or a malformed apiVersion (an environment gets them by default from release v0.6.0)")
	}
	return nil
}

// evaluate returns the value to write, and how its whole numbers are typed.
func (p *patch) evaluate(source content, warn func(string)) (*structpb.Value, object.Numbers, error) {
	inputs := make([]any, len(p.from))
	for i, path := range p.from {
		value, err := path.Get(source.fields)
		if err != nil {
			return nil, object.Floats, err
		}
		if p.format == nil && len(p.transforms) == 0 && p.fault == nil {
			return value, source.numbers, nil
		}
		inputs[i] = object.ToGo(value, source.numbers)
	}
	if p.fault != nil {
		return nil, object.Floats, p.fault
	}
	data := inputs[0]
	if p.format != nil {
		var err error
		if data, err = boundedFormat(*p.format, inputs, warn); err != nil {
			return nil, object.Floats, err
		}
	}
	for i, transform := range p.transforms {
		var err error
		data, err = transform(data, warn)
		if text, ok := data.(string); ok && len(text) > limit.MaxText {
			err = limit.ErrTooLong
		}
		if err != nil {
			return nil, object.Floats, fmt.Errorf("transforms[%d]: %w", i, err)
		}
	}
	value, err := object.FromGo(data)
	return value, object.Floats, err
}
