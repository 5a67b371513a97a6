package manifest

import (
	"fmt"
	"math"
	"strconv"

	yaml11 "go.yaml.in/yaml/v2"
	"google.golang.org/protobuf/types/known/structpb"
)

// Marshal returns an object as sigs.k8s.io/yaml would write it. That goes by way
// of JSON text to the same encoder, which takes twice as long.
func Marshal(o *structpb.Struct) ([]byte, error) {
	data, err := plain(structpb.NewStructValue(o))
	if err != nil {
		return nil, err
	}
	return yaml11.Marshal(data)
}

func plain(value *structpb.Value) (data any, err error) {
	switch kind := value.GetKind().(type) {
	case *structpb.Value_NumberValue:
		return number(kind.NumberValue)
	case *structpb.Value_ListValue:
		items := make([]any, len(kind.ListValue.GetValues()))
		for i, item := range kind.ListValue.GetValues() {
			if items[i], err = plain(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case *structpb.Value_StructValue:
		fields := make(map[string]any, len(kind.StructValue.GetFields()))
		for key, field := range kind.StructValue.GetFields() {
			if fields[key], err = plain(field); err != nil {
				return nil, err
			}
		}
		return fields, nil
	default:
		return value.AsInterface(), nil
	}
}

// number returns the integer that n's JSON text spells, if it spells one.
func number(n float64) (any, error) {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return nil, fmt.Errorf("a Kubernetes object cannot hold the number %v", n)
	}
	text := strconv.FormatFloat(n, 'f', -1, 64)
	if signed, err := strconv.ParseInt(text, 10, 64); err == nil {
		return signed, nil
	}
	if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil {
		return unsigned, nil
	}
	return n, nil
}
