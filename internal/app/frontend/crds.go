package frontend

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/kube"
)

// ClusterCRDs returns a way to read the CRD of one kind from a cluster.
func ClusterCRDs(ctx context.Context, options kube.Options) (func(group, kind string) (*structpb.Struct, error), error) {
	client, err := kube.New(options)
	if err != nil {
		return nil, err
	}
	discovery, err := client.Discover(ctx)
	return func(group, kind string) (*structpb.Struct, error) {
		definition, err := discovery.CRD(ctx, group, kind)
		if err != nil {
			return nil, fmt.Errorf("cannot read the CRD of %s from the cluster: %w", kind, err)
		}
		return definition, nil
	}, err
}
