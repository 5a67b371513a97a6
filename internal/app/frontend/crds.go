package frontend

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/internal/kube"
)

// ClusterCRDs returns a way to read the CRD of one kind from a cluster.
func ClusterCRDs(ctx context.Context, options kube.Options) (func(group, kind string) (*structpb.Struct, error), error) {
	client, err := kube.New(options)
	if err != nil {
		return nil, err
	}
	groups, err := client.Groups(ctx)
	if err != nil {
		return nil, err
	}
	return func(group, kind string) (*structpb.Struct, error) {
		i := slices.IndexFunc(groups, func(g metav1.APIGroup) bool { return g.Name == group })
		if i < 0 {
			return nil, nil
		}
		definition, err := client.Definition(ctx, groups[i], kind)
		if err != nil {
			return nil, fmt.Errorf("cannot read the CRD of %s from the cluster: %w", kind, err)
		} else if definition == nil {
			return nil, nil
		}
		return structpb.NewStruct(definition)
	}, nil
}
