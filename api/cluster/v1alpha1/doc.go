// Package v1alpha1 holds the kinds that fnpipe adds to a cluster.
//
// +kubebuilder:object:generate=true
// +groupName=fnpipe.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	plain "github.com/fnpipe/fnpipe/api/v1alpha1"
)

// GroupVersion is that of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: plain.Group, Version: "v1alpha1"}

// kinds is filled by the file of each kind.
var kinds []runtime.Object

func register(objects ...runtime.Object) { kinds = append(kinds, objects...) }

// AddToScheme adds every kind in this package to a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, kinds...)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
