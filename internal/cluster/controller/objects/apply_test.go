package objects

import (
	"strings"
	"testing"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
)

func TestFieldManagersOfLongNamesFitAndDiffer(t *testing.T) {
	managerOf := func(name string) string {
		object := &cluster.Object{}
		object.Namespace, object.Name = "shop", name
		return (&run{object: object}).fieldManager()
	}
	long := strings.Repeat("x", 252)
	if a, b := managerOf(long+"a"), managerOf(long+"b"); a == b || len(a) > maxFieldManager {
		t.Errorf("got %q and %q", a, b)
	}
	if got := managerOf("web"); got != "fnpipe.dev/object/shop/web" {
		t.Errorf("got %q", got)
	}
}
