package target

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"runtime"
	"strings"
	"sync"
	"time"
	"weak"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fnpipe/fnpipe/internal/cluster/controller/watch"
)

const (
	// minLifetime keeps a cluster that has no informer yet between retries.
	minLifetime = 10 * time.Minute
	// discoveryPatience is how long workers wait for one discovery request.
	discoveryPatience = 3 * time.Second
)

// remotes has one Cluster for each kubeconfig, for as long as an informer uses it.
// Only those who hold the same credentials share what was read with them.
type remotes struct {
	mu       sync.Mutex
	clusters map[[sha256.Size]byte]weak.Pointer[watch.Cluster]
}

func (r *remotes) get(kubeconfig []byte) (*watch.Cluster, error) {
	key := sha256.Sum256(kubeconfig)
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.clusters[key].Value(); known != nil {
		return known, nil
	}
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	remote, err := watch.NewCluster(config)
	if err != nil {
		return nil, err
	}
	remote.Mapper = &impatientMapper{RESTMapper: remote.Mapper, patience: discoveryPatience}
	time.AfterFunc(minLifetime, func() { runtime.KeepAlive(remote) })
	if r.clusters == nil {
		r.clusters = map[[sha256.Size]byte]weak.Pointer[watch.Cluster]{}
	}
	maps.DeleteFunc(r.clusters, func(_ [sha256.Size]byte, p weak.Pointer[watch.Cluster]) bool { return p.Value() == nil })
	r.clusters[key] = weak.Make(remote)
	return remote, nil
}

// impatientMapper keeps a silent cluster from tying up every worker. Callers
// share one lookup of a kind, and leave it running when its time is up.
type impatientMapper struct {
	meta.RESTMapper
	patience time.Duration

	mu      sync.Mutex
	lookups map[schema.GroupVersionKind]*lookup
}

type lookup struct {
	// waiting ends with the answer, or when patience does.
	waiting context.Context
	mapping *meta.RESTMapping
	err     error
}

func (m *impatientMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	l := m.start(kind, versions)
	<-l.waiting.Done()
	m.mu.Lock()
	defer m.mu.Unlock()
	return l.mapping, l.err
}

func (m *impatientMapper) start(kind schema.GroupKind, versions []string) *lookup {
	key := kind.WithVersion(strings.Join(versions, ","))
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.lookups[key]; known != nil {
		return known
	}
	waiting, done := context.WithTimeout(context.Background(), m.patience)
	l := &lookup{waiting: waiting, err: errors.New("the API server does not answer")}
	if m.lookups == nil {
		m.lookups = map[schema.GroupVersionKind]*lookup{}
	}
	m.lookups[key] = l
	go func() {
		defer done()
		mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
		m.mu.Lock()
		defer m.mu.Unlock()
		if l.mapping, l.err = mapping, err; err != nil {
			delete(m.lookups, key)
		}
	}()
	return l
}
