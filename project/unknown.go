package project

import (
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/funcyaml"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// UnknownSetting names the first key of func.yaml, as [Open] read it, that no field takes and
// that so has no effect. A key that starts with "x-", or has no value, is no setting.
func (p *Project) UnknownSetting() error { return p.unknown }

func unknownSetting(root *yamltree.Node) error {
	// These are records that earlier releases of func kept.
	settings := withoutInert(root, "imageDigest", "buildType", "trigger", "builderMap", "builders", "version")
	for _, name := range []string{"build", "run", "deploy"} {
		if section := settings.Get(name); section.Kind() == yamltree.Mapping {
			settings.Set(name, withoutInert(section, "remote"))
		}
	}
	return settings.DecodeStrict(&funcyaml.File{})
}

func withoutInert(mapping *yamltree.Node, former ...string) *yamltree.Node {
	kept := mapping.Shallow()
	for key, value := range mapping.Entries() {
		isEmpty := value.IsNull() || value.Len() == 0 && value.Text() == ""
		if isEmpty || strings.HasPrefix(key, "x-") || slices.Contains(former, key) {
			kept.Delete(key)
		}
	}
	return kept
}
