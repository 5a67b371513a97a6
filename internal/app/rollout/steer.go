package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// Approve lets a revision delete what it no longer desires, for every XR. With none given, that
// is each revision that is being rolled out and holds deletions. It returns those that it approved.
func (s *Status) Approve(ctx context.Context, client *kube.Client, revision string) ([]Revision, error) {
	approved, annotation, err := s.approval(revision)
	if err != nil {
		return nil, err
	}
	// It names revisions, so it needs no guard against a change of the Composition since it was read.
	return approved, annotate(ctx, client, kube.Compositions, s.Composition, cluster.ApprovalAnnotation, annotation)
}

func (s *Status) approval(revision string) (approved []Revision, annotation string, err error) {
	approved = slices.DeleteFunc(slices.Clone(s.Revisions), func(r Revision) bool { return r.Holding == 0 || !s.isTarget(r.Name) })
	if revision != "" {
		i, err := s.find(revision)
		if err != nil {
			return nil, "", err
		}
		approved = s.Revisions[i : i+1]
	} else if len(approved) == 0 {
		return nil, "", fmt.Errorf("no rollout of the Composition %s holds a deletion; to approve one revision all the same, name it with --revision", s.Composition)
	}
	// Only the approvals of rollouts that are under way still serve.
	items := slices.DeleteFunc(xr.SplitApprovals(s.source.Annotations[cluster.ApprovalAnnotation]), func(item string) bool {
		return strings.HasPrefix(item, s.Composition+"-") && !s.isTarget(item)
	})
	for _, r := range approved {
		if !slices.Contains(items, r.Name) {
			items = append(items, r.Name)
		}
	}
	return approved, strings.Join(items, ","), nil
}

// Undo withdraws every revision after one, to which the XRs then return. With none given, that is the last
// whose rollout was complete, or else the one before. It returns that revision.
func (s *Status) Undo(ctx context.Context, client *kube.Client, revision string) (Revision, error) {
	to, err := s.wayBack(revision)
	if err != nil {
		return Revision{}, err
	}
	// Oldest first, so that no revision in between is ever the newest.
	for i := to; i >= 0 && err == nil; i-- {
		if r := s.Revisions[i]; i == to && r.Withdrawn {
			err = annotate(ctx, client, kube.Revisions, r.Name, cluster.WithdrawnAnnotation, nil)
		} else if i < to && !r.Withdrawn {
			err = annotate(ctx, client, kube.Revisions, r.Name, cluster.WithdrawnAnnotation, "true")
		}
	}
	return s.Revisions[to], err
}

func (s *Status) wayBack(revision string) (int, error) {
	if revision != "" {
		return s.find(revision)
	}
	current := slices.IndexFunc(s.Revisions, func(r Revision) bool { return !r.Withdrawn })
	if len(s.Rollouts) > 0 {
		if stable, err := s.find(s.Rollouts[0].Stable); err == nil && stable > current {
			return stable, nil
		}
	}
	for i := current + 1; current >= 0 && i < len(s.Revisions); i++ {
		if !s.Revisions[i].Withdrawn {
			return i, nil
		}
	}
	return 0, errors.New("the Composition " + s.Composition + " has no earlier revision to return to")
}

// annotate removes the annotation if value is nil.
func annotate(ctx context.Context, client *kube.Client, kind kube.Kind, name, key string, value any) error {
	return client.Merge(ctx, kind, "", name, map[string]any{"metadata": map[string]any{"annotations": map[string]any{key: value}}})
}
