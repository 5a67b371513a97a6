package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
)

// Refuse names those of the fields that func.yaml sets, none of which a deployer can honour.
func Refuse(deployer, remedy string, isSet map[string]bool) error {
	fields := slices.DeleteFunc(slices.Sorted(maps.Keys(isSet)), func(field string) bool { return !isSet[field] })
	if len(fields) == 0 {
		return nil
	}
	return fmt.Errorf("%s sets %s, which the %s deployer cannot honour: %s", funcyaml.FileName, strings.Join(fields, ", "), deployer, remedy)
}
