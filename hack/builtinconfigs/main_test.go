package main

import (
	"os"
	"testing"

	"github.com/fnpipe/fnpipe/executor/builtin"
	"github.com/fnpipe/fnpipe/functionconfig"
)

func TestTheInstallHasOneConfigPerBuiltin(t *testing.T) {
	const file = "../../config/functions/builtins.yaml"
	if text, err := os.ReadFile(file); err != nil || string(text) != manifest() {
		t.Fatalf(`%s is stale (%v); run "make generate"`, file, err)
	}
	objects, err := functionconfig.Load(file)
	if _, rejected := functionconfig.New("", objects...); err != nil || len(rejected) > 0 || len(objects) != len(builtin.Functions()) {
		t.Fatalf("loaded %d objects for %d builtins: %v %v", len(objects), len(builtin.Functions()), err, rejected)
	}
}
