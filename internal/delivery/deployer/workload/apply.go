package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fnpipe/fnpipe/deploy"
	"github.com/fnpipe/fnpipe/internal/base/poll"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/progress"
)

// stored is an object with all that an apply can change.
type stored struct {
	Metadata struct {
		metav1.ObjectMeta
		ManagedFields []Map `json:"managedFields"`
	}
	Spec any
}

func (o *stored) same(other *stored) bool {
	a, b := o.Metadata, other.Metadata
	return reflect.DeepEqual(o.Spec, other.Spec) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations)
}

// read returns nil for an object that does not exist.
func (s *Site) read(ctx context.Context, kind kube.Kind, namespace, name string) (*stored, error) {
	live := &stored{}
	err := s.Get(ctx, kind, namespace, name, live)
	if kube.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// install applies a function's objects, of which the first owns the rest, and prunes
// its Triggers. It writes nothing until all of them have passed every check.
func (s *Site) install(ctx context.Context, req deploy.Request, p *Plan, objects []Object) (result deploy.Result, err error) {
	if err := s.check(ctx, req, p, objects); err != nil {
		return result, err
	}
	if req.Replaces != nil {
		Warn(req, "replacing what the %s deployer made; %s is down until the new one is ready", req.Replaces.Name(), p.Spec.Name)
		if err := req.Replaces.Delete(ctx, p.Ref()); err != nil {
			return result, err
		}
	}
	var main metav1.ObjectMeta
	for i, o := range objects {
		if i > 0 {
			o = o.with("ownerReferences", []metav1.OwnerReference{{APIVersion: s.main.APIVersion, Kind: s.main.Name, Name: main.Name, UID: main.UID, Controller: new(true)}})
		}
		applied, changed, err := s.apply(ctx, p, o)
		if err != nil {
			return result, err
		}
		if i == 0 {
			main, result.Status = applied, s.Status(applied)
		}
		result.Changed = result.Changed || changed
	}
	pruned, err := s.pruneTriggers(ctx, main, objects)
	result.Changed = result.Changed || pruned
	return result, err
}

// Warn tells the user what does not stop a deployment.
func Warn(req deploy.Request, format string, args ...any) {
	progress.OrSilent(req.Progress).Warnf(format, args...)
}

func (s *Site) check(ctx context.Context, req deploy.Request, p *Plan, objects []Object) error {
	if _, err := name.NewDigest(p.Image); err != nil {
		return fmt.Errorf("the image %q is not NAME@DIGEST", p.Image)
	}
	if err := errors.Join(s.checkEventing(ctx, req), s.checkNeeds(ctx, p)); err != nil {
		return err
	}
	for _, o := range objects {
		live, err := s.read(ctx, o.Kind, p.Namespace, o.Name)
		if err != nil {
			return err
		}
		if live != nil && req.Replaces != nil && deployerOf(live.Metadata.ObjectMeta, p.Spec.Name) == req.Replaces.Name() {
			continue
		}
		if err := s.checkOurs(p, o, live); err != nil {
			return err
		}
		// What func wrote can clash with ours until it is adopted.
		if live != nil && slices.ContainsFunc(live.Metadata.ManagedFields, writtenByFunc) {
			continue
		}
		if err := s.Admits(ctx, o.Kind, p.Namespace, o.Name, o.Body); err != nil {
			return refused(o, err)
		}
	}
	return nil
}

func (s *Site) checkOurs(p *Plan, o Object, live *stored) error {
	if live == nil {
		return nil
	}
	switch deployer := deployerOf(live.Metadata.ObjectMeta, p.Spec.Name); {
	case deployer == s.deployer:
		return nil
	case deployer == "" || live.Metadata.Annotations[deployerAnnotation] == "":
		return fmt.Errorf("the %s %s/%s %w; rename the function, or choose another namespace", o.Kind.Name, p.Namespace, o.Name, deploy.ErrNotOurs)
	default:
		return fmt.Errorf("the %s %s/%s %w, the %s deployer; delete the function there first", o.Kind.Name, p.Namespace, o.Name, deploy.ErrNotOurs, deployer)
	}
}

func refused(o Object, err error) error {
	return fmt.Errorf("cannot apply the %s %s: %w", o.Kind.Name, o.Name, err)
}

// with returns a copy that has one more field of metadata.
func (o Object) with(field string, value any) Object {
	metadata := maps.Clone(o.Body["metadata"].(Map))
	metadata[field], o.Body = value, maps.Clone(o.Body)
	o.Body["metadata"] = metadata
	return o
}

func (s *Site) apply(ctx context.Context, p *Plan, o Object) (_ metav1.ObjectMeta, changed bool, err error) {
	var live *stored
	err = poll.Until(ctx, time.Second, func() (done bool, err error) {
		if live, err = s.read(ctx, o.Kind, p.Namespace, o.Name); err != nil || live == nil {
			return true, err
		}
		// One that is being deleted would take what is applied with it.
		if live.Metadata.DeletionTimestamp != nil {
			return false, nil
		}
		if err := s.checkOurs(p, o, live); err != nil {
			return false, err
		}
		if err = s.adopt(ctx, o.Kind, live); kube.IsConflict(err) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return metav1.ObjectMeta{}, false, refused(o, err)
	}
	if live != nil {
		o = o.with("uid", live.Metadata.UID)
	}
	applied := &stored{}
	if err := s.Apply(ctx, o.Kind, p.Namespace, o.Name, o.Body, applied); err != nil {
		return metav1.ObjectMeta{}, false, refused(o, err)
	}
	return applied.Metadata.ObjectMeta, live == nil || !live.same(applied), nil
}
