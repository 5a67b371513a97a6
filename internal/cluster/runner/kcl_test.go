package runner

import (
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/run/runnerapi"
	"github.com/fnpipe/fnpipe/internal/testkit/kcltest"
	"github.com/fnpipe/fnpipe/internal/testkit/xfntest"
)

func TestKCLRunsAndItsLogReachesTheCaller(t *testing.T) {
	kcltest.Use(t)
	engine := NewEngine(t.TempDir(), function.KRMCatalog, nil)
	engine.Configure(nil)
	defer engine.Close()
	input, err := proto.Marshal(xfntest.Request(t, `{spec: {source: "print('hello')\nitems = [{kind = 'A', metadata.name = 'a'}]"}}`, "{}"))
	if err != nil {
		t.Fatal(err)
	}
	step := runnerapi.NewStep(runnerapi.Request{Function: function.Reference{ID: "function-kcl"}, Protocol: function.ProtocolComposition})
	rsp, err := engine.Run(t.Context(), &runnerapi.RunRequest{Step: step, Input: input})
	output := &fnv1.RunFunctionResponse{}
	if err != nil || proto.Unmarshal(rsp.Output, output) != nil || output.GetDesired().GetResources()["a"] == nil || string(rsp.Log) != "hello\n" {
		t.Errorf("got %v and %v (%v)", rsp, output, err)
	}
}
