package manifest

import (
	"fmt"
	"math"
	"strconv"

	yaml11 "go.yaml.in/yaml/v2"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// Marshal returns an object as sigs.k8s.io/yaml would write it. That goes by way
// of JSON text to the same encoder, which takes twice as long.
func Marshal(o *structpb.Struct) ([]byte, error) {
	var err error
	data := object.ToMap(o, func(n float64) any {
		if math.IsNaN(n) || math.IsInf(n, 0) {
			err = fmt.Errorf("a Kubernetes object cannot hold the number %v", n)
		}
		// YAML has room for an integer that is too large for an int64.
		if n >= math.MaxInt64 {
			if unsigned, err := strconv.ParseUint(strconv.FormatFloat(n, 'f', -1, 64), 10, 64); err == nil {
				return unsigned
			}
		}
		return object.Integers(n)
	})
	if err != nil {
		return nil, err
	}
	return yaml11.Marshal(data)
}
