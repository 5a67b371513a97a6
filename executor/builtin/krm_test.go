package builtin

import (
	"slices"
	"testing"

	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/function"
)

func TestFloatingTagsOfTheOldRegistry(t *testing.T) {
	for _, c := range []struct{ image, pin, want string }{
		{"gcr.io/kpt-fn/apply-replacements:v0.1", "", "v0.1.1"},
		{"gcr.io/kpt-fn/apply-replacements:v0.1", "v0.1.5", "v0.1.5"},
		{"gcr.io/kpt-fn/set-namespace", "", "v0.4.1"},
		{"gcr.io/kpt-fn/starlark:unstable", "", "v0.5.0"},
		{"gcr.io/kpt-fn/starlark:v0.5.5", "", "v0.5.5"},
		{"gcr.io/kpt-fn/set-image:v0.2", "", ""},
		{"apply-replacements:v0.1", "", "v0.1.5"},
	} {
		ref, err := function.ByImage(c.image, "", function.KRMCatalog)
		if err != nil {
			t.Fatal(err)
		}
		req := executor.Request{Function: ref}
		if c.pin != "" {
			req.Pin = &executor.Release{Version: c.pin}
		}
		offers, err := new(Executor).Offers(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		newest := ""
		for _, offer := range offers {
			if ref.Tag.Admits(offer.Version) || slices.Contains(offer.Aliases, string(ref.Tag)) {
				newest = offer.Version
			}
		}
		if newest != c.want {
			t.Errorf("%s with the pin %q: got %q, want %q", c.image, c.pin, newest, c.want)
		}
	}
}

func TestOldRegistryHadEachLastRelease(t *testing.T) {
	for _, d := range krmFunctions {
		if last, known := lastInOldRegistry[d.ID]; known && !slices.Contains(d.Releases, last) {
			t.Errorf("%s does not stand in for %s", d.ID, last)
		}
	}
}

func TestKubeconformNeedsAValidator(t *testing.T) {
	req := executor.Request{Function: function.Reference{ID: "kubeconform"}}
	if offers, err := new(Executor).Offers(t.Context(), req); err == nil {
		t.Errorf("with no validator it offers %v", offers)
	}
	asked := ""
	offers, err := (&Executor{Validator: func(id string) function.KRM { asked = id; return nil }}).Offers(t.Context(), req)
	if err == nil {
		_, err = offers[0].KRM(t.Context())
	}
	if err != nil || asked != "kubeconform" {
		t.Errorf("the validator was asked for %q: %v", asked, err)
	}
}
