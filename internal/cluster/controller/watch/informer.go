package watch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

const (
	// startTimeout is how long readers wait for a new informer. After it they
	// get an error, and are woken when the informer does start.
	startTimeout = 15 * time.Second
	pageTimeout  = time.Minute
)

var errNoAnswer = errors.New("the API server does not answer")

// informer mirrors one Source. Unlike client-go's, it knows whether its mirror
// is being kept current, and finds the subscribers to a name without a scan.
type informer struct {
	source Source
	client dynamic.ResourceInterface
	stop   context.CancelFunc
	// settled is closed once the informer has either started or failed to.
	settled chan struct{}

	mu      sync.RWMutex
	err     error
	objects map[types.NamespacedName]*unstructured.Unstructured
	// subscribers is keyed by Query.Name.
	subscribers map[string]map[*subscription]struct{}
}

type subscription struct {
	informer *informer
	query    Query
	notify   func(Change)
}

func newInformer(source Source, client dynamic.ResourceInterface) *informer {
	return &informer{
		source: source, client: client,
		settled:     make(chan struct{}),
		objects:     map[types.NamespacedName]*unstructured.Unstructured{},
		subscribers: map[string]map[*subscription]struct{}{},
	}
}

func startInformer(ctx context.Context, source Source, client dynamic.ResourceInterface) *informer {
	// Failures go to the readers, who know what they mean.
	ctx, stop := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	i := newInformer(source, client)
	i.stop = stop
	lister := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: i.list, WatchFuncWithContext: i.watch}, listFirst{})
	reflector := cache.NewReflectorWithOptions(lister, &unstructured.Unstructured{}, store{i}, cache.ReflectorOptions{Name: source.String()})
	go reflector.RunWithContext(ctx)
	go i.limitStart(ctx)
	return i
}

// listFirst turns streamed lists off, so that an open watch means a full store.
type listFirst struct{}

func (listFirst) IsWatchListSemanticsUnSupported() bool { return true }

func (i *informer) limitStart(ctx context.Context) {
	select {
	case <-i.settled:
	case <-ctx.Done():
	case <-time.After(startTimeout):
		i.mu.Lock()
		defer i.mu.Unlock()
		if !i.isSettled() {
			i.err = fmt.Errorf("list %s: %w", i.source, errNoAnswer)
			close(i.settled)
		}
	}
}

func (i *informer) isSettled() bool {
	select {
	case <-i.settled:
		return true
	default:
		return false
	}
}

func (i *informer) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	// The reflector would take a list of any age, in which an object that
	// exists can be missing.
	options.ResourceVersion = ""
	list, err := i.client.List(ctx, options)
	if err != nil {
		i.fail("list", err)
		return nil, err
	}
	for n := range list.Items {
		list.Items[n].SetManagedFields(nil)
	}
	return list, nil
}

func (i *informer) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	events, err := i.client.Watch(ctx, options)
	// client-go reports a connection that timed out or broke as an empty watch.
	if err == nil && reflect.TypeOf(events) == reflect.TypeOf(apiwatch.NewEmptyWatch()) {
		err = errNoAnswer
	}
	if err != nil {
		i.fail("watch", err)
		return nil, err
	}
	i.setHealth(nil)
	return events, nil
}

func (i *informer) fail(verb string, err error) {
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return // The reflector lists again.
	}
	i.setHealth(fmt.Errorf("%s %s: %w", verb, i.source, err))
}

// setHealth wakes every subscriber when the informer breaks or recovers.
func (i *informer) setHealth(err error) {
	i.mu.Lock()
	var woken []*subscription
	if !i.isSettled() {
		close(i.settled)
	} else if (err == nil) != (i.err == nil) {
		for _, named := range i.subscribers {
			for s := range named {
				woken = append(woken, s)
			}
		}
	}
	i.err = err
	i.mu.Unlock()
	for _, s := range woken {
		s.notify(Change{Source: i.source})
	}
}

func (i *informer) add(s *subscription) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.subscribers[s.query.Name] == nil {
		i.subscribers[s.query.Name] = map[*subscription]struct{}{}
	}
	i.subscribers[s.query.Name][s] = struct{}{}
}

func (i *informer) remove(s *subscription) (unused bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	delete(i.subscribers[s.query.Name], s)
	if len(i.subscribers[s.query.Name]) == 0 {
		delete(i.subscribers, s.query.Name)
	}
	return len(i.subscribers) == 0
}
