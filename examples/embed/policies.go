package main

import (
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
)

// policies is an executor of the checks that are compiled into this server.
type policies []struct {
	id, version string
	check       function.KRMFunc
}

func (policies) Name() string { return "policy" }

// Offers lists every release of the function. The planner matches them with the step's tag.
func (p policies) Offers(_ context.Context, req executor.Request) (offers []executor.Offer, err error) {
	for _, policy := range p {
		if req.Function.IsID() && req.Function.ID == policy.id {
			offers = append(offers, executor.Offer{
				Release: executor.Release{Version: policy.version},
				KRM:     func(context.Context) (function.KRM, error) { return policy.check, nil },
			})
		}
	}
	if len(offers) == 0 {
		return nil, errors.New("this server has no such policy")
	}
	return offers, nil
}

func requireTeam(_ context.Context, list *function.ResourceList) (err error) {
	for _, item := range list.Items {
		if item.Kind() == "Deployment" && item.Root.Get("metadata", "labels", "team") == nil {
			list.Reportf(kpt.SeverityError, item, "the Deployment %s has no team label", item.Name())
			err = &function.ExitError{Code: 1}
		}
	}
	return err
}
