package removelocalconfig

import (
	"testing"

	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

func TestOnlyTrueIsRemoved(t *testing.T) {
	marked := func(value string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: '" + value + "', annotations: {config.kubernetes.io/local-config: '" + value + "'}}}\n"
	}
	krmtest.Run(t, Definition, []krmtest.Case{
		{Name: "values", Reports: "removed 2 resources", File: marked("false") + "<---\n<" + marked("true") + "<---\n<" + marked("True") + "---\n" + marked("maybe")},
	})
}
