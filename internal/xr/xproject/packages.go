package xproject

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

// PackageOf returns the address of a provider's or a configuration's image.
func PackageOf(image string) module.Address {
	repository, digest, _ := strings.Cut(image, "@")
	tag := ""
	if i := strings.LastIndexByte(repository, ':'); i > strings.LastIndexByte(repository, '/') {
		repository, tag = repository[:i], repository[i+1:]
	}
	if host, _, _ := strings.Cut(repository, "/"); host != "localhost" && !strings.ContainsAny(host, ".:") {
		repository = crossplane.DefaultRegistry + "/" + repository
	}
	return module.Address{Name: module.Package + repository, Tag: cmp.Or(digest, tag)}
}

// Packages returns the providers and configurations that a project's file or a
// crossplane.yaml depends on, or that a file's Providers and Configurations install.
func Packages(file string) (found []module.Address, _ error) {
	documents, err := manifest.Read(file, false)
	if err != nil {
		return nil, err
	}
	definesKinds := func(kind string) bool { return kind == "Provider" || kind == "Configuration" }
	for _, d := range documents {
		if id := object.Identify(d.Object); id.Group() == crossplane.PackageGroup {
			if image := object.Text(d.Object, "spec", "package"); definesKinds(id.Kind) && image == "" {
				return nil, fmt.Errorf("%s: %s needs a spec.package", d.Position(), id)
			} else if definesKinds(id.Kind) {
				found = append(found, PackageOf(image))
			}
			continue
		}
		dependencies := slices.Clone(object.Items(d.Object, "spec", "dependsOn"))
		for _, item := range object.Items(d.Object, "spec", "dependencies") {
			dependencies = append(dependencies, object.Field(item.GetStructValue(), "xpkg"))
		}
		for _, item := range dependencies {
			dependency := item.GetStructValue()
			image := cmp.Or(object.Text(dependency, "provider"), object.Text(dependency, "configuration"))
			if definesKinds(object.Text(dependency, "kind")) {
				image = cmp.Or(image, object.Text(dependency, "package"))
			}
			if image != "" {
				address := PackageOf(image)
				address.Tag = cmp.Or(asRange(object.Text(dependency, "version")), address.Tag)
				found = append(found, address)
			}
		}
	}
	return found, nil
}

// asRange spells out a dependency's "v1", which means any such version and not a tag.
func asRange(version string) string {
	isPartial := strings.Count(version, ".") < 2 || strings.HasSuffix(version, ".x")
	if version != "" && isPartial && !module.IsRange(version) && !strings.Contains(version, ":") {
		return "~" + version
	}
	return version
}
