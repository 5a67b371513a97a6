package main

import (
	"context"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/request"
	"github.com/crossplane/function-sdk-go/resource"
	"github.com/crossplane/function-sdk-go/resource/composed"
	"github.com/crossplane/function-sdk-go/response"
)

// Function serves every request, several at a time.
type Function struct {
	fnv1.UnimplementedFunctionRunnerServiceServer

	log logging.Logger
}

// RunFunction adds a ConfigMap to what the earlier steps composed.
func (f *Function) RunFunction(_ context.Context, req *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	f.log.Debug("Running", "tag", req.GetMeta().GetTag())
	rsp := response.To(req, response.DefaultTTL)
	if err := compose(req, rsp); err != nil {
		response.Fatal(rsp, err)
	}
	return rsp, nil
}

func compose(req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse) error {
	composite, err := request.GetObservedCompositeResource(req)
	if err != nil {
		return err
	}
	settings := composed.New()
	settings.SetAPIVersion("v1")
	settings.SetKind("ConfigMap")
	if err := settings.SetString("data.composite", composite.Resource.GetName()); err != nil {
		return err
	}
	return response.SetDesiredComposedResources(rsp, map[resource.Name]*resource.DesiredComposed{
		"settings": {Resource: settings, Ready: resource.ReadyTrue},
	})
}
