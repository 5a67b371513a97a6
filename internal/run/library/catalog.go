package library

import (
	"path"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/function"
)

// ImageScheme starts the source of a release that was taken out of an image.
const ImageScheme = "oci://"

// CatalogProtocol tells by an ID which catalog would have it.
func CatalogProtocol(id string) function.Protocol {
	if strings.HasPrefix(id, "function-") {
		return function.ProtocolComposition
	}
	return function.ProtocolKRM
}

// CatalogModules returns the paths under which a catalog has published a function's Go module, newest first.
func CatalogModules(id string) []string {
	if CatalogProtocol(id) == function.ProtocolComposition {
		return []string{"github.com/crossplane-contrib/" + id}
	}
	return []string{
		"github.com/kptdev/krm-functions-catalog/functions/go/" + id,
		"github.com/GoogleContainerTools/kpt-functions-catalog/functions/go/" + id,
	}
}

// StandsFor reports whether the release may serve a step that names an image: if it
// came out of that image, or if both it and the image are the catalog's.
func (e Entry) StandsFor(repository string) bool {
	id := path.Base(repository)
	isCatalogImage := func(repository string) bool {
		return path.Base(repository) == id && slices.Contains(function.CatalogPrefixes(CatalogProtocol(id)), path.Dir(repository))
	}
	if image, ok := strings.CutPrefix(e.Source, ImageScheme); ok {
		ref, err := function.ByImage(image, "", "")
		return err == nil && (ref.Repository == repository || isCatalogImage(ref.Repository) && isCatalogImage(repository))
	}
	module, _, _ := strings.Cut(e.Source, "@")
	return slices.Contains(CatalogModules(id), module) && isCatalogImage(repository)
}

// IsCatalogs reports whether the release stands for a catalog's image of its ID.
func (e Entry) IsCatalogs() bool {
	return e.StandsFor(function.KRMCatalog+"/"+e.ID) || e.StandsFor(function.CompositionCatalog+"/"+e.ID)
}

// CatalogLacks names the helper of a catalog's function that is known not to work without it, or is "".
func CatalogLacks(id string) string {
	return map[string]string{"render-helm-chart": "helm", "source-gcloud-config": "gcloud"}[id]
}

// Lacking names something of its image that the release may need and does not have, or is "".
func (e Entry) Lacking() string {
	if e.Lacks == "" && e.IsCatalogs() {
		return CatalogLacks(e.ID)
	}
	return e.Lacks
}

// PortableSource returns the source, or "" if another machine could not install from it.
func (e Entry) PortableSource() string {
	if e.Verification == v1alpha1.LocalSource {
		return ""
	}
	return e.Source
}
