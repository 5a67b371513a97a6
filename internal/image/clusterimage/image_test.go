package clusterimage

import (
	"io"
	"log"
	"net/http/httptest"
	"testing"

	server "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/fnpipe/fnpipe/internal/image/registry"
)

func TestOneNameServesEachPlatformWithTheSameDigestEveryTime(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := httptest.NewServer(server.New(server.Logger(log.New(io.Discard, "", 0))))
	defer s.Close()
	client, platforms := &registry.Client{}, []v1.Platform{{OS: "linux", Architecture: "amd64"}, {OS: "linux", Architecture: "arm64"}}
	push := func() string {
		var images []v1.Image
		for _, platform := range platforms {
			image, err := New("image.go", platform)
			check(err)
			images = append(images, image)
		}
		name, err := Push(t.Context(), client, s.Listener.Addr().String()+"/program:v1", images...)
		check(err)
		return name
	}
	name := push()
	if again := push(); again != name {
		t.Errorf("pushed %s, then %s", name, again)
	}
	for _, platform := range platforms {
		found, _, err := client.Get(t.Context(), name, remote.WithPlatform(platform))
		check(err)
		image, err := found.Image()
		check(err)
		check(validate.Image(image))
		if config, err := image.ConfigFile(); err != nil || config.Architecture != platform.Architecture {
			t.Errorf("%s has the config %+v, %v", platform, config, err)
		}
	}
}
