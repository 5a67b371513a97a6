package project

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// migrate rewrites a tree of any earlier specVersion as one of the current.
func migrate(root *yamltree.Node) error {
	stated := root.Get("specVersion")
	version := "v" + cmp.Or(stated.Text(), "0.0.0")
	before := func(other string) bool { return semver.Compare(version, "v"+other) < 0 }
	switch {
	case !semver.IsValid(version):
		return &yamltree.Error{Line: stated.Line(), Message: fmt.Sprintf("specVersion: %q is no version, such as %s", stated.Text(), funcyaml.SpecVersion)}
	case semver.Compare(version, "v"+funcyaml.SpecVersion) > 0:
		return &yamltree.Error{Line: stated.Line(), Message: fmt.Sprintf("specVersion: %s is newer than %s, the last that this release reads; upgrade fnpipe", stated.Text(), funcyaml.SpecVersion)}
	case !before(funcyaml.SpecVersion):
		return nil
	}
	if stated == nil {
		root.RenameKey("version", "specVersion")
	}
	root.SetString("specVersion", funcyaml.SpecVersion)
	if stated == nil && root.Get("created").IsNull() {
		// func takes a current file without this for no function at all.
		root.SetString("created", "1970-01-01T00:00:00Z")
	}
	if before("0.34.0") {
		migrateBuilder(root)
		migrateSections(root)
	}
	if before("0.35.0") {
		if kind := root.Get("invocation", "format").Text(); kind != "" && kind != string(funcyaml.HTTP) {
			root.AddAfter("invocation", "invoke", yamltree.String(kind))
		}
		root.Delete("invocation")
	}
	for _, volume := range root.Get("run", "volumes").Items() {
		if volume.Kind() == yamltree.Mapping {
			volume.RenameKey("presistentVolumeClaim", "persistentVolumeClaim") // as func once spelt it
		}
	}
	return nil
}

// migrateBuilder moves the image that builder once named to builderImages.
func migrateBuilder(root *yamltree.Node) {
	const formerDefault = "gcr.io/paketo-buildpacks/builder:base"
	root.Delete("builders")
	image := root.Get("builder").Text()
	if image == "" || slices.Contains(builders, image) {
		return
	}
	root.Delete("builder")
	if image != formerDefault && root.Get("builderImages", "pack") == nil {
		if images, err := root.EnsureMap("builderImages"); err == nil {
			images.SetString("pack", image)
		}
	}
}

// migrateSections moves what was once at the top into build, run and deploy.
func migrateSections(root *yamltree.Node) {
	if root.Get("build").Kind() == yamltree.Scalar {
		root.Delete("build") // it was "local" or "git"
	}
	moveInto(root, "build", "git", "builder", "builderImages", "buildpacks", "buildEnvs")
	moveInto(root, "run", "volumes", "envs")
	moveInto(root, "deploy", "namespace", "annotations", "options", "labels", "healthEndpoints")
}

func moveInto(root *yamltree.Node, name string, keys ...string) {
	existing := root.Get(name)
	if !existing.IsNull() && existing.Kind() != yamltree.Mapping {
		return // decoding reports it
	}
	// Cutting down a shallow copy keeps the keys, which hold the comments above them.
	section := root.Shallow()
	for key := range root.Shallow().Entries() {
		if slices.Contains(keys, key) && existing.Get(key) == nil {
			root.Delete(key)
		} else {
			section.Delete(key)
		}
	}
	if existing.Kind() == yamltree.Mapping {
		for key, value := range section.Entries() {
			existing.Add(key, value)
		}
	} else if section.Len() > 0 {
		root.Set(name, section)
	}
}
