// Command function is a composition function on Crossplane's Go SDK that uses
// most of the protocol. It does the same as the Python one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	function "github.com/crossplane/function-sdk-go"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/request"
	"github.com/crossplane/function-sdk-go/resource"
	"github.com/crossplane/function-sdk-go/resource/composed"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/types/known/structpb"
)

type runner struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
}

func (runner) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	rsp := response.To(req, response.DefaultTTL)
	composite, compositeErr := request.GetObservedCompositeResource(req)
	credentials, credentialsErr := request.GetCredentials(req, "api")
	required, requiredErr := request.GetRequiredResources(req)
	if err := errors.Join(compositeErr, credentialsErr, requiredErr); err != nil {
		return nil, err
	}
	token := credentials.Data["token"]
	if crash, _ := composite.Resource.GetBool("spec.crash"); crash {
		fmt.Fprintf(os.Stderr, "giving up, with the token %s\n", token)
		os.Exit(3)
	}

	rsp.Requirements = &fnv1.Requirements{
		Resources: map[string]*fnv1.ResourceSelector{"settings": {
			ApiVersion: "v1", Kind: "ConfigMap", Namespace: new("infra"), Match: &fnv1.ResourceSelector_MatchName{MatchName: "settings"},
		}},
		Schemas: map[string]*fnv1.SchemaSelector{"bucket": {ApiVersion: "storage.example.org/v1", Kind: "Bucket"}},
	}
	if len(required["settings"]) == 0 {
		return rsp, nil
	}

	region := required["settings"][0].Resource.Object["data"].(map[string]any)["region"].(string)
	schema := req.GetRequiredSchemas()["bucket"].GetOpenapiV3()
	for _, key := range []string{"properties", "spec", "properties"} {
		schema = schema.GetFields()[key].GetStructValue()
	}
	bucket := composed.New()
	bucket.SetAPIVersion("storage.example.org/v1")
	bucket.SetKind("Bucket")
	err := bucket.SetValue("spec", map[string]any{
		"region":      region,
		"class":       req.GetInput().GetFields()["class"].GetStringValue(),
		"fields":      slices.Sorted(maps.Keys(schema.GetFields())),
		"tokenLength": len(token),
		"tagLength":   len(req.GetMeta().GetTag()),
	})
	response.SetContextKey(rsp, "region", structpb.NewStringValue(region))
	response.ConditionTrue(rsp, "Placed", "RegionFound")
	response.Warning(rsp, errors.New("the class is costly"))
	desired := map[resource.Name]*resource.DesiredComposed{"bucket": {Resource: bucket, Ready: resource.ReadyTrue}}
	return rsp, errors.Join(err, response.SetDesiredComposedResources(rsp, desired))
}

func main() {
	address, insecure := flag.String("address", "127.0.0.1:0", ""), flag.Bool("insecure", false, "")
	flag.Parse()
	// The metrics port would listen on every interface.
	log.Fatal(function.Serve(runner{}, function.Listen("tcp", *address), function.Insecure(*insecure), function.WithMetricsServer("")))
}
