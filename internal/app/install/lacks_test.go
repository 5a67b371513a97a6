package install

import (
	"os"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/run/library"
)

func TestWhatAProgramLacksOfItsImage(t *testing.T) {
	base := tarball("etc/passwd", "", "etc/ssl/certs/ca-certificates.crt", "", "usr/share/zoneinfo/UTC", "", "package.yaml", "")
	for want, own := range map[string]string{
		"":                                tarball("fn*", compiled),
		"the image's /usr/local/bin/helm": tarball("fn*", compiled, "usr/local/bin/helm*", compiled),
		"the image's /etc/fn/rules.yaml":  tarball("fn*", compiled, "etc/fn/rules.yaml", ""),
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			image := f.serveRegistry(newRegistry(true)) + "audit:v1.0.0"
			if got := f.accepts(image, f.push(image, v1.Config{Entrypoint: []string{"/fn"}}, base, own), compiled).Lacking(); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestWhatACatalogsBuildLacks(t *testing.T) {
	const alone = "FROM golang AS build\r\nCOPY . .\r\nRUN go build\r\n\r\nFROM alpine\r\ncopy --from=build /fn /fn\r\n# RUN nothing\r\n"
	for text, lacks := range map[string]bool{"": false, alone: false, alone + "COPY --from=build /helm /helm": true, alone + "RUN apk add git": true} {
		name := filepath.Join(t.TempDir(), "Dockerfile")
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil || (addedByDockerfile(name) != "") != lacks {
			t.Errorf("%q: want %t (%v)", text, lacks, err)
		}
	}
	// A record need not say so itself.
	for source, want := range map[string]string{library.CatalogModules("render-helm-chart")[0] + "@v0.2.2": "helm", "example.test/render-helm-chart@v1.0.0": ""} {
		if got := (library.Entry{InstalledFunction: v1alpha1.InstalledFunction{ID: "render-helm-chart", Source: source}}).Lacking(); got != want {
			t.Errorf("%s lacks %q, want %q", source, got, want)
		}
	}
}
