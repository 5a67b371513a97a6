// Package oci has the settings that the executors of OCI images share.
package oci

import (
	"context"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/image/registry"
	"github.com/fnpipe/fnpipe/progress"
)

// Images says where images come from. Its zero value pulls as Docker would.
type Images struct {
	// Registry holds certificates, mirrors and credentials. It may be nil.
	Registry   *Registry
	PullPolicy PullPolicy
	// Configs says which repositories an ID stands for, and may be nil. Any other ID
	// is an image of its protocol's catalog, or for a KRM function, under Prefix.
	Configs *functionconfig.Snapshot
	Prefix  string
	// Signatures, if it is set, can demand that an image be signed.
	Signatures Signatures

	// CacheDir is where images are unpacked. The default is in the user's cache folder.
	CacheDir string
	// MaxSize is the most bytes that an image may unpack to. The default is 8 GiB.
	MaxSize int64
	// Progress, if it is set, is told of each pull.
	Progress progress.Reporter
}

type (
	// Registry holds the settings for reaching registries.
	Registry = registry.Client
	// Mirror says that the repositories under one prefix are also under another.
	Mirror = registry.Mirror
)

// Signatures is a trust policy.
type Signatures interface {
	// Signers identifies those who must sign a repository's images, and is "" if
	// nobody must. An image is verified again whenever the answer changes.
	Signers(repository string) string
	// Verify checks an image, which is given with its digest.
	Verify(ctx context.Context, image function.Reference) error
}

// PullPolicy says when to ask a registry for an image.
type PullPolicy string

// The policies, which are kpt's. The default is PullIfNotPresent.
const (
	PullIfNotPresent PullPolicy = "IfNotPresent"
	PullAlways       PullPolicy = "Always"
	PullNever        PullPolicy = "Never"
)

// ParsePullPolicy reads a policy, in any case.
func ParsePullPolicy(text string) (PullPolicy, error) {
	for _, policy := range []PullPolicy{PullIfNotPresent, PullAlways, PullNever} {
		if strings.EqualFold(text, string(policy)) {
			return policy, nil
		}
	}
	return "", fmt.Errorf("must be one of %s, %s, %s, not %q", PullIfNotPresent, PullAlways, PullNever, text)
}
