package fieldpath

import "fmt"

// Lookup is [Path.Get] for decoded JSON, whose integers a Struct would round.
func (p Path) Lookup(root map[string]any) (any, error) {
	if p.err != nil {
		return nil, p.err
	}
	var value any = root
	for depth, s := range p.segments {
		fields, isObject := value.(map[string]any)
		items, isArray := value.([]any)
		var found bool
		switch {
		case value == nil:
			return nil, &pathError{p, depth, ErrNull}
		case s.isIndex && isArray:
			if found = s.index < int64(len(items)); found {
				value = items[s.index]
			}
		case !s.isIndex && isObject:
			value, found = fields[s.key]
		default:
			return nil, p.wrongType(depth)
		}
		if !found {
			return nil, &pathError{p, depth + 1, ErrNotFound}
		}
	}
	return value, nil
}

// Store is [Path.Set] for decoded JSON, and changes root, which must not be nil.
func (p Path) Store(root map[string]any, value any) error {
	if p.err != nil {
		return p.err
	}
	_, err := p.store(root, 0, value)
	return err
}

func (p Path) store(parent any, depth int, value any) (_ any, err error) {
	if depth == len(p.segments) {
		return value, nil
	}
	s := p.segments[depth]
	fields, isObject := parent.(map[string]any)
	items, isArray := parent.([]any)
	switch {
	case s.index > maxIndex:
		return nil, fmt.Errorf("field path %q: index %d is over the limit of %d", p.text, s.index, maxIndex)
	case s.isIndex && (isArray || parent == nil):
		items = append(items, make([]any, max(0, int(s.index)+1-len(items)))...)
		items[s.index], err = p.store(items[s.index], depth+1, value)
		return items, err
	case !s.isIndex && (isObject || parent == nil):
		if fields == nil {
			fields = map[string]any{}
		}
		fields[s.key], err = p.store(fields[s.key], depth+1, value)
		return fields, err
	default:
		return parent, p.wrongType(depth)
	}
}
